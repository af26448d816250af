package pki

import (
	"bytes"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	tags "golang.org/x/crypto/cryptobyte/asn1"

	"formula/jinja/value"
)

// Name is a distinguished name, in the order of its encoding. Each of its parts nearly always has one attribute.
type Name [][]Attribute

// Attribute is one fact of a name, such as its country.
type Attribute struct{ OID, Value string }

type attributeType struct {
	key      string
	oid      string
	tag      tags.Tag
	longKeys []string // older spellings of the argument
	inText   bool     // RFC 4514 writes it by its key, and not by its number
}

const (
	countryOID    = "2.5.4.6"
	commonNameOID = "2.5.4.3"
)

// attributeTypes are in the order that they take in a name that is given as arguments.
var attributeTypes = []attributeType{
	{"C", countryOID, tags.PrintableString, []string{"countryName"}, true},
	{"ST", "2.5.4.8", tags.UTF8String, []string{"stateOrProvinceName", "SP"}, true},
	{"L", "2.5.4.7", tags.UTF8String, []string{"localityName"}, true},
	{"STREET", "2.5.4.9", tags.UTF8String, nil, true},
	{"O", "2.5.4.10", tags.UTF8String, []string{"organizationName"}, true},
	{"OU", "2.5.4.11", tags.UTF8String, []string{"organizationUnitName", "organizationalUnitName"}, true},
	{"CN", commonNameOID, tags.UTF8String, []string{"commonName"}, true},
	{"MAIL", "1.2.840.113549.1.9.1", tags.IA5String, []string{"Email", "emailAddress"}, false},
	{"SN", "2.5.4.4", tags.UTF8String, []string{"surname"}, false},
	{"GN", "2.5.4.42", tags.UTF8String, []string{"givenName"}, false},
	{"UID", "0.9.2342.19200300.100.1.1", tags.UTF8String, nil, true},
	{"SERIALNUMBER", "2.5.4.5", tags.PrintableString, []string{"serialNumber"}, false},
	{"DC", "0.9.2342.19200300.100.1.25", tags.IA5String, nil, true},
}

func typeOf(oid string) attributeType {
	for _, known := range attributeTypes {
		if known.oid == oid {
			return known
		}
	}
	return attributeType{oid: oid, tag: tags.UTF8String}
}

// ParseName reads RFC 4514 text, a list of its parts, or a mapping with keys such as CN. Other keys are passed over.
func ParseName(given any) (Name, error) {
	if fields, isMapping := given.(*value.Dict); isMapping {
		return nameOfFields(fields)
	}
	var name Name
	for _, item := range value.OneOrMany(given) {
		text := value.Str(item)
		parts, err := parseNameText(text)
		if err != nil {
			return nil, fmt.Errorf("Failed parsing the name '%s': %w", text, err)
		}
		name = append(name, parts...)
	}
	return name, nil
}

func nameOfFields(fields *value.Dict) (Name, error) {
	var name Name
	for _, known := range attributeTypes {
		for _, given := range value.OneOrMany(fields.Get(known.key)) {
			switch given.(type) {
			case bool:
				return nil, fmt.Errorf(
					"%s must be text; quote it, since YAML reads words such as NO as booleans", known.key)
			case *value.Dict, *value.List, nil:
				return nil, fmt.Errorf("%s must be text, or a list of texts", known.key)
			}
			name = append(name, []Attribute{{known.oid, value.Str(given)}})
		}
	}
	return name, nil
}

func parseNameText(text string) (Name, error) {
	var name Name
	for _, part := range splitUnescaped(text, ',') {
		var attributes []Attribute
		for _, pair := range splitUnescaped(part, '+') {
			key, escaped, isPair := strings.Cut(pair, "=")
			if !isPair {
				return nil, fmt.Errorf("'%s' is not KEY=VALUE", pair)
			}
			attributes = append(attributes, Attribute{oidOfKey(strings.TrimSpace(key)), unescape(escaped)})
		}
		name = append(name, attributes)
	}
	slices.Reverse(name) // the text starts with the last part
	return name, nil
}

func oidOfKey(key string) string {
	for _, known := range attributeTypes {
		if known.key == key || slices.Contains(known.longKeys, key) {
			return known.oid
		}
	}
	return key
}

func splitUnescaped(text string, separator byte) []string {
	var parts []string
	start := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case separator:
			parts = append(parts, text[start:i])
			start = i + 1
		}
	}
	return append(parts, text[start:])
}

// unescape reads a backslash before a character, or before a byte in hexadecimal.
func unescape(text string) string {
	var plain []byte
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' || i+1 == len(text) {
			plain = append(plain, text[i])
			continue
		}
		decoded, err := hex.DecodeString(text[i+1 : min(i+3, len(text))])
		if err != nil {
			decoded = []byte{text[i+1]}
		} else {
			i++
		}
		i++
		plain = append(plain, decoded...)
	}
	return string(plain)
}

func escape(text string) string {
	var escaped strings.Builder
	for i, c := range []byte(text) {
		isEdge := i == 0 && (c == '#' || c == ' ') || i == len(text)-1 && c == ' '
		if isEdge || strings.IndexByte(`\"+,;<>`, c) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(c)
	}
	return escaped.String()
}

// ReadName reads the DER of a name. It is empty if that is malformed.
func ReadName(der []byte) Name {
	var parts pkix.RDNSequence
	_, _ = asn1.Unmarshal(der, &parts)
	var name Name
	for _, part := range parts {
		var attributes []Attribute
		for _, attribute := range part {
			attributes = append(attributes, Attribute{attribute.Type.String(), fmt.Sprint(attribute.Value)})
		}
		name = append(name, attributes)
	}
	return name
}

// DER encodes the name.
func (n Name) DER() ([]byte, error) {
	var parts [][]byte
	for _, part := range n {
		var attributes [][]byte
		for _, attribute := range part {
			der, err := attribute.der()
			if err != nil {
				return nil, err
			}
			attributes = append(attributes, der)
		}
		slices.SortFunc(attributes, bytes.Compare) // as DER wants a set
		parts = append(parts, encode(tags.SET, attributes...))
	}
	return sequence(parts...), nil
}

func (a Attribute) der() ([]byte, error) {
	known := typeOf(a.OID)
	switch length := utf8.RuneCountInString(a.Value); {
	case a.OID == countryOID && length != 2:
		return nil, fmt.Errorf("C must be a country's code of two letters, not '%s'", a.Value)
	case a.OID == commonNameOID && (length == 0 || length > 64):
		return nil, fmt.Errorf("CN must have 1 to 64 characters, not %d", length)
	case !utf8.ValidString(a.Value), known.tag != tags.UTF8String && !isASCII(a.Value):
		return nil, fmt.Errorf("%s cannot hold '%s'", known.key, a.Value)
	}
	oid, err := encodeOID(a.OID)
	return sequence(oid, encode(known.tag, []byte(a.Value))), err
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c >= utf8.RuneSelf })
}

// String gives RFC 4514 text.
func (n Name) String() string {
	var parts []string
	for _, part := range slices.Backward(n) {
		var pairs []string
		for _, attribute := range part {
			key := attribute.OID
			if known := typeOf(key); known.inText {
				key = known.key
			}
			pairs = append(pairs, key+"="+escape(attribute.Value))
		}
		parts = append(parts, strings.Join(pairs, "+"))
	}
	return strings.Join(parts, ",")
}

// Fields gives the first attribute of each known type, by its key.
func (n Name) Fields() *value.Dict {
	fields := value.NewDict()
	all := slices.Concat(n...)
	for _, known := range attributeTypes {
		first := slices.IndexFunc(all, func(a Attribute) bool { return a.OID == known.oid })
		if first >= 0 && known.key != "DC" {
			fields.Set(known.key, all[first].Value)
		}
	}
	return fields
}

// Equal compares what two names say, whichever types of string they use.
func (n Name) Equal(other Name) bool { return slices.EqualFunc(n, other, sameSet) }

// EqualInAnyOrder is Equal for names whose parts may be in another order.
func (n Name) EqualInAnyOrder(other Name) bool {
	return sameSet(slices.Concat(n...), slices.Concat(other...))
}

func sameSet(a, b []Attribute) bool {
	byText := func(a, b Attribute) int { return strings.Compare(a.OID+"="+a.Value, b.OID+"="+b.Value) }
	return slices.Equal(slices.SortedFunc(slices.Values(a), byText), slices.SortedFunc(slices.Values(b), byText))
}
