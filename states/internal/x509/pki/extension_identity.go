package pki

// The extensions that name the subject and the issuer, and say where to ask about them.

import (
	"crypto"
	"crypto/sha1"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	tags "golang.org/x/crypto/cryptobyte/asn1"

	"formula/jinja/value"
)

var accessMethods = labels{
	{"OCSP", "1.3.6.1.5.5.7.48.1"},
	{"caIssuers", "1.3.6.1.5.5.7.48.2"},
	{"caRepository", "1.3.6.1.5.5.7.48.5"},
}

// revocationReasons are in the order of their bits.
var revocationReasons = []string{"unused", "keyCompromise", "cACompromise", "affiliationChanged", "superseded",
	"cessationOfOperation", "certificateHold", "privilegeWithdrawn", "aACompromise"}

// keyID is the SHA-1 of a key's bits, which is the first method of RFC 5280, section 4.2.1.2.
func keyID(key crypto.PublicKey) []byte {
	der, _ := x509.MarshalPKIXPublicKey(key) // signing reports a key that has no encoding
	bits := element{content: der}.at(0).find(tags.BIT_STRING).content
	sum := sha1.Sum(bits[min(1, len(bits)):])
	return sum[:]
}

func encodeSubjectKey(_ []item, draft *Draft) ([]byte, error) {
	setting := draft.Settings.Text("subjectKeyIdentifier")
	if setting == "hash" {
		return encode(tags.OCTET_STRING, keyID(draft.PublicKey)), nil
	}
	id, err := hex.DecodeString(strings.ReplaceAll(setting, ":", ""))
	if err != nil {
		return nil, errors.New("it must be 'hash', or hexadecimal digits")
	}
	return encode(tags.OCTET_STRING, id), nil
}

func describeSubjectKey(content element) *value.Dict {
	return value.NewDict("value", Hex(content.content))
}

// encodeAuthorityKey names the issuer's certificate only if that is always wanted, or its key is not.
func encodeAuthorityKey(items []item, draft *Draft) ([]byte, error) {
	var wantsKey, wantsIssuer, insists bool
	for _, i := range items {
		switch i.key {
		case "keyid":
			wantsKey = true
		case "issuer":
			wantsIssuer = true
			insists = i.text() == "always"
		default:
			return nil, fmt.Errorf("'%s' is neither keyid nor issuer", i.key)
		}
	}
	issuer := draft.issuer()
	var parts [][]byte
	if wantsKey {
		id := issuer.SubjectKeyId
		if id == nil {
			id = keyID(issuer.PublicKey)
		}
		parts = append(parts, encode(primitive(0), id))
	}
	if insists || wantsIssuer && !wantsKey {
		name := encode(constructed(directoryName), issuer.RawIssuer)
		parts = append(parts, encode(constructed(1), name), retag(primitive(2), encodeInteger(issuer.SerialNumber)))
	}
	return sequence(parts...), nil
}

func describeAuthorityKey(content element) *value.Dict {
	described := value.NewDict("keyid", nil, "issuer", nil, "issuer_sn", nil)
	for _, part := range content.children() {
		switch part.tag {
		case primitive(0):
			described.Set("keyid", Hex(part.content))
		case constructed(1):
			described.Set("issuer", describeNames(part))
		case primitive(2):
			described.Set("issuer_sn", Hex(part.integer().Bytes()))
		}
	}
	return described
}

func encodeSubjectNames(items []item, _ *Draft) ([]byte, error) {
	names, err := encodeNames(items)
	return sequence(names), err
}

func encodeIssuerNames(items []item, draft *Draft) ([]byte, error) {
	var copied []byte
	own := slices.DeleteFunc(slices.Clone(items), func(i item) bool { return i.key == "issuer" && i.text() == "copy" })
	if len(own) < len(items) {
		found := findExtension(draft.issuer().Extensions, []int{2, 5, 29, 17})
		if found == nil {
			return nil, errors.New("the issuer has no subjectAltName to copy")
		}
		copied = element{content: found.Value}.at(0).content
	}
	names, err := encodeNames(own)
	return sequence(copied, names), err
}

func describeAltNames(content element) *value.Dict {
	return value.NewDict("value", describeNames(content))
}

// qualified reads an item that is written as "OCSP;URI:address" in text, and as "OCSP: URI:address" in a mapping.
func qualified(i item) (qualifier string, names any) {
	qualifier, kind, inText := strings.Cut(i.key, ";")
	if inText {
		return qualifier, kind + ":" + i.text()
	}
	return qualifier, i.value
}

func encodeAccess(items []item, _ *Draft) ([]byte, error) {
	var descriptions [][]byte
	for _, i := range items {
		method, location := qualified(i)
		oid, err := encodeOID(accessMethods.numberOf(method))
		if err != nil {
			return nil, err
		}
		for _, each := range value.OneOrMany(location) {
			name, err := namesOf(each)
			if err != nil {
				return nil, err
			}
			descriptions = append(descriptions, sequence(oid, name))
		}
	}
	return sequence(descriptions...), nil
}

func describeAccess(content element) *value.Dict {
	descriptions := value.NewList()
	for _, description := range content.children() {
		_, location, _ := strings.Cut(describeName(description.at(1)), ":")
		descriptions.Append(value.NewDict(accessMethods.wordOf(description.at(0).oid()), location))
	}
	return value.NewDict("value", descriptions)
}

// encodeDistribution reads the setting anew, since each mapping of a list is one point.
func encodeDistribution(items []item, draft *Draft) ([]byte, error) {
	entries, isList := value.AsItems(draft.Settings.Get("crlDistributionPoints"))
	if !isList {
		for _, i := range items {
			entries = append(entries, i.key+":"+i.text())
		}
	}
	var points [][]byte
	for _, entry := range entries {
		if entry == "critical" {
			continue
		}
		fields, isMapping := entry.(*value.Dict)
		if !isMapping {
			fields = value.NewDict("fullname", entry)
		}
		point, err := encodePoint(fields)
		if err != nil {
			return nil, err
		}
		points = append(points, point)
	}
	return sequence(points...), nil
}

func encodePoint(fields *value.Dict) ([]byte, error) {
	var place, reasons, issuer []byte
	for key, given := range fields.All() {
		var der []byte
		var err error
		switch key {
		case "fullname":
			der, err = namesOf(given)
			place = encode(constructed(0), encode(constructed(0), der))
		case "relativename":
			der, err = relativeName(given)
			place = encode(constructed(0), encode(constructed(1), der))
		case "crlissuer":
			der, err = namesOf(given)
			issuer = encode(constructed(2), der)
		case "reasons":
			der, err = encodeFlags(revocationReasons, value.Strs(value.OneOrMany(given)))
			reasons = encode(primitive(1), element{content: der}.at(0).content)
		default:
			err = fmt.Errorf("'%s' is none of fullname, relativename, crlissuer and reasons", value.Str(key))
		}
		if err != nil {
			return nil, err
		}
	}
	return sequence(place, reasons, issuer), nil
}

// relativeName gives the attributes of a name of one part.
func relativeName(given any) ([]byte, error) {
	name, err := ParseName(given)
	if err != nil {
		return nil, err
	}
	if len(name) != 1 {
		return nil, errors.New("relativename must have one part")
	}
	der, err := name.DER()
	return element{content: der}.at(0).at(0).content, err
}

func describeDistribution(content element) *value.Dict {
	points := value.NewList()
	for _, point := range content.children() {
		place := point.find(constructed(0))
		var relative any
		if part := place.find(constructed(1)); !part.isAbsent() {
			relative = ReadName(sequence(encode(tags.SET, part.content))).String()
		}
		var reasons []string
		for bit, reason := range revocationReasons {
			if point.find(primitive(1)).flag(bit) {
				reasons = append(reasons, reason)
			}
		}
		slices.Sort(reasons)
		points.Append(value.NewDict(
			"crlissuer", describeNames(point.find(constructed(2))),
			"fullname", describeNames(place.find(constructed(0))),
			"reasons", value.ListOf(reasons),
			"relativename", relative))
	}
	return value.NewDict("value", points)
}
