package pki

import (
	"bytes"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"slices"

	"formula/jinja/value"
)

// extensionType is an extension that an argument can ask for.
type extensionType struct {
	key      string // the argument
	title    string // its older spelling
	name     string // in a state's changes, where that is not the key
	id       asn1.ObjectIdentifier
	encode   func(items []item, draft *Draft) ([]byte, error)
	describe func(content element) *value.Dict
	ofIssuer bool // it speaks of the issuer, so a request may not ask for it
}

// extensionTypes are in the order that they take in a certificate.
var extensionTypes = []extensionType{
	{"basicConstraints", "X509v3 Basic Constraints", "", []int{2, 5, 29, 19},
		encodeBasicConstraints, describeBasicConstraints, false},
	{"keyUsage", "X509v3 Key Usage", "", []int{2, 5, 29, 15},
		encodeKeyUsage, describeKeyUsage, false},
	{"extendedKeyUsage", "X509v3 Extended Key Usage", "", []int{2, 5, 29, 37},
		encodePurposes, describePurposes, false},
	{"subjectKeyIdentifier", "X509v3 Subject Key Identifier", "", []int{2, 5, 29, 14},
		encodeSubjectKey, describeSubjectKey, false},
	{authorityKey, "X509v3 Authority Key Identifier", "", []int{2, 5, 29, 35},
		encodeAuthorityKey, describeAuthorityKey, true},
	{"issuerAltName", "X509v3 Issuer Alternative Name", "", []int{2, 5, 29, 18},
		encodeIssuerNames, describeAltNames, true},
	{"authorityInfoAccess", "Authority Information Access", "", []int{1, 3, 6, 1, 5, 5, 7, 1, 1},
		encodeAccess, describeAccess, true},
	{"subjectAltName", "X509v3 Subject Alternative Name", "", []int{2, 5, 29, 17},
		encodeSubjectNames, describeAltNames, false},
	{"crlDistributionPoints", "X509v3 CRL Distribution Points", "cRLDistributionPoints", []int{2, 5, 29, 31},
		encodeDistribution, describeDistribution, true},
	{"certificatePolicies", "X509v3 Certificate Policies", "", []int{2, 5, 29, 32},
		encodePolicies, describePolicies, false},
	{"policyConstraints", "X509v3 Policy Constraints", "", []int{2, 5, 29, 36},
		encodePolicyConstraints, describePolicyConstraints, false},
	{"inhibitAnyPolicy", "X509v3 Inhibit Any Policy", "", []int{2, 5, 29, 54},
		encodeInhibition, describeCount, false},
	{"nameConstraints", "X509v3 Name Constraints", "", []int{2, 5, 29, 30},
		encodeNameConstraints, describeNameConstraints, false},
	{"noCheck", "OCSP No Check", "OCSPNoCheck", []int{1, 3, 6, 1, 5, 5, 7, 48, 1, 5},
		encodeNoCheck, describeNoCheck, false},
	{"tlsfeature", "TLS Feature", "TLSFeature", []int{1, 3, 6, 1, 5, 5, 7, 1, 24},
		encodeFeatures, describeFeatures, false},
	{"nsComment", "Netscape Comment", "", []int{2, 16, 840, 1, 113730, 1, 13},
		encodeComment, nil, false},
	{"nsCertType", "Netscape Certificate Type", "", []int{2, 16, 840, 1, 113730, 1, 1},
		encodeCertType, nil, false},
}

const authorityKey = "authorityKeyIdentifier"

// extensions encodes those that the draft's settings ask for, and then those that only its request does.
func (d *Draft) extensions(ofIssuerToo bool) ([]pkix.Extension, error) {
	var given, requested []pkix.Extension
	for _, known := range extensionTypes {
		setting := d.Settings.Get(known.key)
		if known.ofIssuer && !ofIssuerToo {
			continue
		}
		if setting == nil {
			if copied := findExtension(d.Requested, known.id); copied != nil && !known.ofIssuer {
				requested = append(requested, *copied)
			}
			continue
		}
		items, critical := readSetting(setting)
		der, err := known.encode(items, d)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", known.key, err)
		}
		given = append(given, pkix.Extension{Id: known.id, Critical: critical && mayBeCritical(known.key), Value: der})
	}
	return append(given, requested...), nil
}

// mayBeCritical follows RFC 5280.
func mayBeCritical(key string) bool {
	return key != "subjectKeyIdentifier" && key != authorityKey && key != "authorityInfoAccess"
}

func findExtension(extensions []pkix.Extension, id asn1.ObjectIdentifier) *pkix.Extension {
	index := slices.IndexFunc(extensions, func(e pkix.Extension) bool { return e.Id.Equal(id) })
	if index < 0 {
		return nil
	}
	return &extensions[index]
}

func extensionName(id asn1.ObjectIdentifier) string {
	for _, known := range extensionTypes {
		if known.id.Equal(id) && known.name != "" {
			return known.name
		} else if known.id.Equal(id) {
			return known.key
		}
	}
	return id.String()
}

// compareExtensions names those that are added, changed and removed. It is nil if there are none.
func compareExtensions(current, wanted []pkix.Extension, mayDiffer string) *value.Dict {
	var added, changed, removed []string
	for _, extension := range wanted {
		name := extensionName(extension.Id)
		switch found := findExtension(current, extension.Id); {
		case found == nil:
			added = append(added, name)
		case name == mayDiffer:
		case found.Critical != extension.Critical || !bytes.Equal(found.Value, extension.Value):
			changed = append(changed, name)
		}
	}
	for _, extension := range current {
		if findExtension(wanted, extension.Id) == nil {
			removed = append(removed, extensionName(extension.Id))
		}
	}
	if len(added)+len(changed)+len(removed) == 0 {
		return nil
	}
	return value.NewDict(
		"added", value.ListOf(added), "changed", value.ListOf(changed), "removed", value.ListOf(removed))
}

func describeExtensions(extensions []pkix.Extension) *value.Dict {
	all := value.NewDict()
	for _, known := range extensionTypes {
		found := findExtension(extensions, known.id)
		if found == nil || known.describe == nil {
			continue
		}
		described := value.NewDict("critical", found.Critical)
		described.Update(known.describe(element{content: found.Value}.at(0)))
		all.Set(known.key, described)
	}
	return all
}
