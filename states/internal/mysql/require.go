package mysql

import (
	"fmt"
	"strings"

	"formula/jinja/value"
)

// requirement is what an account's connections must have. Each kind includes those before it.
type requirement struct {
	ssl, x509 bool
	specified [][2]string // SUBJECT, ISSUER or CIPHER, and its value
}

// requirementOf reads ssl_option, which is a list of dicts.
func requirementOf(option any) (r requirement, err error) {
	if !value.Truth(option) {
		return r, nil
	}
	for _, item := range value.OneOrMany(option) {
		entry, isDict := item.(*value.Dict)
		if !isDict {
			return r, fmt.Errorf("ssl_option must be a list of dicts, not of %s", value.TypeName(item))
		}
		for key, setting := range entry.All() {
			switch keyword := strings.ToUpper(strings.TrimSpace(value.Str(key))); keyword {
			case "SSL":
				r.ssl = value.Truth(setting)
			case "X509":
				r.x509 = value.Truth(setting)
			case "SUBJECT", "ISSUER", "CIPHER":
				r.specified = append(r.specified, [2]string{keyword, value.Str(setting)})
			default:
				return r, fmt.Errorf("Invalid SSL option : '%s'", value.Str(key))
			}
		}
	}
	return r, nil
}

// metBy says whether an account's row of mysql.user asks for at least as much.
func (r requirement) metBy(row *value.Dict) bool {
	columns := map[string]string{"SUBJECT": "x509_subject", "ISSUER": "x509_issuer", "CIPHER": "ssl_cipher"}
	for _, pair := range r.specified {
		if text(row.Get(columns[pair[0]])) != pair[1] {
			return false
		}
	}
	switch text(row.Get("ssl_type")) {
	case "":
		return !r.ssl && !r.x509
	case "ANY":
		return !r.x509
	}
	return true
}

// clause follows REQUIRE, which takes one kind only.
func (r requirement) clause() string {
	var parts []string
	for _, pair := range r.specified {
		parts = append(parts, pair[0]+" "+literal(pair[1]))
	}
	switch {
	case parts != nil:
		return strings.Join(parts, " AND ")
	case r.x509:
		return "X509"
	}
	return "SSL"
}
