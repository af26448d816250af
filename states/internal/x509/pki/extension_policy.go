package pki

// The extensions that name policies, and that limit what an authority may issue.

import (
	"errors"
	"fmt"

	tags "golang.org/x/crypto/cryptobyte/asn1"

	"formula/jinja/value"
)

// The qualifiers of a policy.
const (
	statementOID = "1.3.6.1.5.5.7.2.1"
	noticeOID    = "1.3.6.1.5.5.7.2.2"
)

func encodePolicies(items []item, _ *Draft) ([]byte, error) {
	var policies [][]byte
	for _, i := range items {
		policy, err := encodeOID(i.key)
		if err != nil {
			return nil, err
		}
		var qualifiers [][]byte
		for _, given := range value.OneOrMany(i.value) {
			qualifier, err := encodeQualifier(given)
			if err != nil {
				return nil, err
			}
			qualifiers = append(qualifiers, qualifier)
		}
		if qualifiers != nil {
			policy = append(policy, sequence(qualifiers...)...)
		}
		policies = append(policies, sequence(policy))
	}
	return sequence(policies...), nil
}

// encodeQualifier reads the address of a practice statement, or the mapping of a notice.
func encodeQualifier(given any) ([]byte, error) {
	notice, isNotice := given.(*value.Dict)
	if !isNotice {
		oid, err := encodeOID(statementOID)
		return sequence(oid, encode(tags.IA5String, []byte(value.Str(given)))), err
	}
	var numbers [][]byte
	for _, given := range value.OneOrMany(notice.Get("noticeNumbers")) {
		number, err := encodeCount(given)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, number)
	}
	var reference, text []byte
	if numbers != nil {
		reference = sequence(encode(tags.UTF8String, []byte(notice.Text("organization"))), sequence(numbers...))
	}
	if notice.Flag("text") {
		text = encode(tags.UTF8String, []byte(notice.Text("text")))
	}
	oid, err := encodeOID(noticeOID)
	return sequence(oid, sequence(reference, text)), err
}

func describePolicies(content element) *value.Dict {
	policies := value.NewList()
	for _, policy := range content.children() {
		qualifiers := value.NewList()
		for _, qualifier := range policy.at(1).children() {
			qualifiers.Append(describeQualifier(qualifier))
		}
		policies.Append(value.NewDict(policy.at(0).oid(), qualifiers))
	}
	return value.NewDict("value", policies)
}

func describeQualifier(qualifier element) *value.Dict {
	if qualifier.at(0).oid() == statementOID {
		return value.NewDict("practice_statement", string(qualifier.at(1).content))
	}
	const organization = "organizataion" // as Salt spells it
	notice := value.NewDict(organization, nil, "notice_numbers", nil, "explicit_text", nil)
	for _, part := range qualifier.at(1).children() {
		if part.tag != tags.SEQUENCE {
			notice.Set("explicit_text", string(part.content))
			continue
		}
		numbers := value.NewList()
		for _, number := range part.at(1).children() {
			numbers.Append(countOf(number))
		}
		notice.Set(organization, string(part.at(0).content))
		notice.Set("notice_numbers", numbers)
	}
	return notice
}

func encodePolicyConstraints(items []item, _ *Draft) ([]byte, error) {
	var parts [2][]byte
	for _, i := range items {
		number := indexFold([]string{"requireExplicitPolicy", "inhibitPolicyMapping"}, i.key)
		if number < 0 {
			return nil, fmt.Errorf("'%s' is neither requireExplicitPolicy nor inhibitPolicyMapping", i.key)
		}
		count, err := encodeCount(i.value)
		if err != nil {
			return nil, err
		}
		parts[number] = retag(primitive(number), count)
	}
	return sequence(parts[:]...), nil
}

func describePolicyConstraints(content element) *value.Dict {
	return value.NewDict(
		"inhibitPolicyMapping", countOf(content.find(primitive(1))),
		"requireExplicitPolicy", countOf(content.find(primitive(0))))
}

func encodeInhibition(items []item, _ *Draft) ([]byte, error) {
	if len(items) != 1 {
		return nil, errors.New("it needs one count")
	}
	if items[0].key == "value" {
		return encodeCount(items[0].value)
	}
	return encodeCount(items[0].key)
}

func describeCount(content element) *value.Dict { return value.NewDict("value", countOf(content)) }

func encodeNameConstraints(items []item, _ *Draft) ([]byte, error) {
	var subtrees [2][]byte
	for _, i := range items {
		scope, names := qualified(i)
		number := indexFold([]string{"permitted", "excluded"}, scope)
		if number < 0 {
			return nil, fmt.Errorf("'%s' is neither permitted nor excluded", scope)
		}
		for _, each := range value.OneOrMany(names) {
			name, err := namesOf(each)
			if err != nil {
				return nil, err
			}
			subtrees[number] = append(subtrees[number], sequence(name)...)
		}
	}
	for number, content := range subtrees {
		if content != nil {
			subtrees[number] = encode(constructed(number), content)
		}
	}
	return sequence(subtrees[:]...), nil
}

func describeNameConstraints(content element) *value.Dict {
	describe := func(subtrees element) *value.List {
		names := value.NewList()
		for _, subtree := range subtrees.children() {
			names.Append(describeName(subtree.at(0)))
		}
		return names
	}
	return value.NewDict(
		"excluded", describe(content.find(constructed(1))),
		"permitted", describe(content.find(constructed(0))))
}
