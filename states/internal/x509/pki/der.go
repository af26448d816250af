// Package pki makes, reads and describes keys, signing requests and certificates, from arguments spelled as Salt's
// x509 module takes them. It works on bytes, and knows nothing of hosts.
package pki

import (
	"bytes"
	"crypto/x509"
	"encoding/asn1"
	"fmt"
	"math/big"
	"strings"

	"golang.org/x/crypto/cryptobyte"
	tags "golang.org/x/crypto/cryptobyte/asn1"
)

// encode gives one DER element that holds the parts.
func encode(tag tags.Tag, parts ...[]byte) []byte {
	var builder cryptobyte.Builder
	builder.AddASN1(tag, func(content *cryptobyte.Builder) { content.AddBytes(bytes.Join(parts, nil)) })
	return builder.BytesOrPanic()
}

func sequence(parts ...[]byte) []byte { return encode(tags.SEQUENCE, parts...) }

// primitive and constructed are the tags that ASN.1 writes as [number].
func primitive(number int) tags.Tag   { return tags.Tag(number).ContextSpecific() }
func constructed(number int) tags.Tag { return primitive(number).Constructed() }

// retag gives an element another tag, as ASN.1's IMPLICIT does.
func retag(tag tags.Tag, element []byte) []byte { return append([]byte{byte(tag)}, element[1:]...) }

func encodeInteger(n *big.Int) []byte {
	var builder cryptobyte.Builder
	builder.AddASN1BigInt(n)
	return builder.BytesOrPanic()
}

func encodeOID(dotted string) ([]byte, error) {
	oid, err := x509.ParseOID(dotted)
	if err != nil {
		return nil, fmt.Errorf("Invalid oid: %s", dotted)
	}
	content, err := oid.MarshalBinary()
	return encode(tags.OBJECT_IDENTIFIER, content), err
}

// encodeFlags gives a BIT STRING in which bit n is set if names[n] is among the words.
func encodeFlags(names, words []string) ([]byte, error) {
	var flags asn1.BitString
	flags.Bytes = make([]byte, (len(names)+7)/8)
	for _, word := range words {
		bit := indexFold(names, word)
		if bit < 0 {
			return nil, fmt.Errorf("'%s' is none of %s", word, strings.Join(names, ", "))
		}
		flags.Bytes[bit/8] |= 0x80 >> (bit % 8)
		flags.BitLength = max(flags.BitLength, bit+1)
	}
	flags.Bytes = flags.Bytes[:(flags.BitLength+7)/8]
	return asn1.Marshal(flags)
}

func indexFold(names []string, word string) int {
	for i, name := range names {
		if strings.EqualFold(name, word) {
			return i
		}
	}
	return -1
}

// element is a piece of DER that has been read. The zero value is one that is absent, and reads as empty.
type element struct {
	tag     tags.Tag
	content []byte
}

// decode reads the elements that follow one another in der, as far as they are well formed.
func decode(der []byte) []element {
	var elements []element
	input := cryptobyte.String(der)
	for {
		var next element
		if !input.ReadAnyASN1((*cryptobyte.String)(&next.content), &next.tag) {
			return elements
		}
		elements = append(elements, next)
	}
}

func (e element) children() []element { return decode(e.content) }

func (e element) at(index int) element {
	children := e.children()
	if index >= len(children) {
		return element{}
	}
	return children[index]
}

func (e element) find(tag tags.Tag) element {
	for _, child := range e.children() {
		if child.tag == tag {
			return child
		}
	}
	return element{}
}

func (e element) isAbsent() bool { return e.tag == 0 }

func (e element) integer() *big.Int { return new(big.Int).SetBytes(e.content) }

func (e element) oid() string {
	var oid x509.OID
	if oid.UnmarshalBinary(e.content) != nil {
		return ""
	}
	return oid.String()
}

// flag reads a bit of a BIT STRING, whose first byte counts the unused ones.
func (e element) flag(bit int) bool {
	return 1+bit/8 < len(e.content) && e.content[1+bit/8]&(0x80>>(bit%8)) != 0
}

// Hex spells bytes as AB:CD.
func Hex(data []byte) string { return strings.ReplaceAll(fmt.Sprintf("% X", data), " ", ":") }
