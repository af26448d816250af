package pki

// The extensions that say what a key may be used for.

import (
	"encoding/asn1"
	"errors"
	"fmt"
	"slices"
	"strings"

	tags "golang.org/x/crypto/cryptobyte/asn1"

	"formula/jinja/value"
)

// These are in the order of their bits.
var (
	keyUsages = []string{"digitalSignature", "nonRepudiation", "keyEncipherment", "dataEncipherment", "keyAgreement",
		"keyCertSign", "cRLSign", "encipherOnly", "decipherOnly"}
	netscapeTypes = []string{"client", "server", "email", "objsign", "reserved", "sslCA", "emailCA", "objCA"}
)

// labels give words for numbers.
type labels []struct{ word, number string }

// numberOf and wordOf return what they are given if it is not known.
func (l labels) numberOf(word string) string {
	for _, label := range l {
		if label.word == word {
			return label.number
		}
	}
	return word
}

func (l labels) wordOf(number string) string {
	for _, label := range l {
		if label.number == number {
			return label.word
		}
	}
	return number
}

var purposes = labels{
	{"serverAuth", "1.3.6.1.5.5.7.3.1"},
	{"clientAuth", "1.3.6.1.5.5.7.3.2"},
	{"codeSigning", "1.3.6.1.5.5.7.3.3"},
	{"emailProtection", "1.3.6.1.5.5.7.3.4"},
	{"timeStamping", "1.3.6.1.5.5.7.3.8"},
	{"OCSPSigning", "1.3.6.1.5.5.7.3.9"},
	{"ipsecIKE", "1.3.6.1.5.5.7.3.17"},
	{"pkInitKDC", "1.3.6.1.5.2.3.5"},
	{"msSmartcardLogin", "1.3.6.1.4.1.311.20.2.2"},
	{"msCodeInd", "1.3.6.1.4.1.311.2.1.21"},
	{"msCodeCom", "1.3.6.1.4.1.311.2.1.22"},
	{"msCTLSign", "1.3.6.1.4.1.311.10.3.1"},
	{"msEFS", "1.3.6.1.4.1.311.10.3.4"},
}

var tlsFeatures = labels{{"status_request", "5"}, {"status_request_v2", "17"}}

func encodeBasicConstraints(items []item, _ *Draft) ([]byte, error) {
	var authority, length []byte
	var err error
	for _, i := range items {
		switch setting := strings.ToLower(i.key + ":" + i.text()); {
		case setting == "ca:true":
			authority = encode(tags.BOOLEAN, []byte{0xff})
		case setting == "ca:false", setting == "pathlen:":
		case strings.HasPrefix(setting, "pathlen:"):
			length, err = encodeCount(i.value)
		default:
			return nil, fmt.Errorf("'%s' is none of CA:true, CA:false and pathlen:N", setting)
		}
	}
	if authority == nil && length != nil {
		return nil, errors.New("pathlen needs CA:true")
	}
	return sequence(authority, length), err
}

func describeBasicConstraints(content element) *value.Dict {
	isAuthority := content.find(tags.BOOLEAN).integer().Sign() != 0
	return value.NewDict("ca", isAuthority, "pathlen", countOf(content.find(tags.INTEGER)))
}

func countOf(e element) any {
	if e.isAbsent() {
		return nil
	}
	return value.Integer(e.integer())
}

func encodeKeyUsage(items []item, _ *Draft) ([]byte, error) {
	return encodeFlags(keyUsages, words(items))
}

func describeKeyUsage(content element) *value.Dict {
	usages := value.NewDict()
	for _, usage := range slices.Sorted(slices.Values(keyUsages)) {
		usages.Set(usage, content.flag(slices.Index(keyUsages, usage)))
	}
	return usages
}

func encodePurposes(items []item, _ *Draft) ([]byte, error) {
	var oids [][]byte
	for _, word := range words(items) {
		oid, err := encodeOID(purposes.numberOf(word))
		if err != nil {
			return nil, err
		}
		oids = append(oids, oid)
	}
	return sequence(oids...), nil
}

func describePurposes(content element) *value.Dict {
	names := value.NewList()
	for _, purpose := range content.children() {
		names.Append(purposes.wordOf(purpose.oid()))
	}
	return value.NewDict("value", names)
}

func encodeFeatures(items []item, _ *Draft) ([]byte, error) {
	var numbers [][]byte
	for _, word := range words(items) {
		number, err := encodeCount(tlsFeatures.numberOf(word))
		if err != nil {
			return nil, fmt.Errorf("'%s' is neither status_request nor status_request_v2", word)
		}
		numbers = append(numbers, number)
	}
	return sequence(numbers...), nil
}

func describeFeatures(content element) *value.Dict {
	names := value.NewList()
	for _, feature := range content.children() {
		names.Append(tlsFeatures.wordOf(feature.integer().String()))
	}
	return value.NewDict("value", names)
}

func encodeNoCheck([]item, *Draft) ([]byte, error) { return asn1.NullBytes, nil }

func describeNoCheck(element) *value.Dict { return value.NewDict("value", true) }

func encodeCertType(items []item, _ *Draft) ([]byte, error) {
	return encodeFlags(netscapeTypes, words(items))
}

func encodeComment(_ []item, draft *Draft) ([]byte, error) {
	return asn1.MarshalWithParams(draft.Settings.Text("nsComment"), "ia5")
}
