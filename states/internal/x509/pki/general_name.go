package pki

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"

	tags "golang.org/x/crypto/cryptobyte/asn1"
	"golang.org/x/net/idna"

	"formula/jinja/value"
)

// The numbers of the kinds of GeneralName in RFC 5280.
const (
	emailName      = 1
	domainName     = 2
	directoryName  = 4
	uriName        = 6
	addressName    = 7
	registeredName = 8
)

// encodeNames encodes items such as DNS:example.net, one after another.
func encodeNames(items []item) ([]byte, error) {
	var all []byte
	for _, i := range items {
		der, err := encodeName(i)
		if err != nil {
			return nil, fmt.Errorf("%s:%s: %w", i.key, i.text(), err)
		}
		all = append(all, der...)
	}
	return all, nil
}

// namesOf is encodeNames for one name or a list, in which a comma is part of the name.
func namesOf(given any) ([]byte, error) {
	items, _ := readSetting(value.NewList(value.OneOrMany(given)...))
	return encodeNames(items)
}

func encodeName(i item) ([]byte, error) {
	switch strings.ToLower(i.key) {
	case "dns":
		domain, err := asciiDomain(i.text())
		return encode(primitive(domainName), []byte(domain)), err
	case "email":
		at := strings.LastIndex(i.text(), "@") + 1
		domain, err := asciiDomain(i.text()[at:])
		return encode(primitive(emailName), []byte(i.text()[:at]+domain)), err
	case "uri":
		uri, err := asciiURI(i.text())
		return encode(primitive(uriName), []byte(uri)), err
	case "ip", "ip address":
		address, err := addressBytes(i.text())
		return encode(primitive(addressName), address), err
	case "rid":
		oid, err := encodeOID(i.text())
		if err != nil {
			return nil, err
		}
		return retag(primitive(registeredName), oid), nil
	case "dirname":
		name, err := ParseName(i.value)
		if err != nil {
			return nil, err
		}
		der, err := name.DER()
		return encode(constructed(directoryName), der), err
	}
	return nil, fmt.Errorf("GeneralName type %s is invalid. Valid: DNS, IP, email, URI, RID, dirName", i.key)
}

// asciiDomain keeps a leading wildcard or dot, and turns what is not ASCII into Punycode.
func asciiDomain(domain string) (string, error) {
	prefix := ""
	if strings.HasPrefix(domain, "*.") {
		prefix = "*."
	} else if strings.HasPrefix(domain, ".") {
		prefix = "."
	}
	domain = domain[len(prefix):]
	if domain == "" || domain[0] == '.' || strings.Contains(domain, "..") {
		return "", errors.New("a domain's name may have no empty label")
	}
	if !strings.ContainsFunc(domain, isOutsideDomain) {
		return prefix + domain, nil
	}
	converted, err := idna.Lookup.ToASCII(domain)
	return prefix + converted, err
}

func isOutsideDomain(c rune) bool {
	isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
	return !isLetter && !strings.ContainsRune("0123456789-_.", c)
}

func asciiURI(text string) (string, error) {
	uri, err := url.Parse(text)
	if err != nil || isASCII(text) {
		return text, err
	}
	domain, err := asciiDomain(uri.Hostname())
	uri.Host = strings.Replace(uri.Host, uri.Hostname(), domain, 1)
	return uri.String(), err
}

// addressBytes reads an address, or a network, whose mask follows its address.
func addressBytes(text string) ([]byte, error) {
	start, length, isNetwork := strings.Cut(text, "/")
	address, err := netip.ParseAddr(start)
	if err != nil || !isNetwork {
		return address.AsSlice(), err
	}
	if mask, err := netip.ParseAddr(length); err == nil && mask.BitLen() == address.BitLen() {
		return append(address.AsSlice(), mask.AsSlice()...), nil
	}
	network, err := netip.ParsePrefix(text)
	return append(address.AsSlice(), net.CIDRMask(network.Bits(), address.BitLen())...), err
}

func describeNames(names element) *value.List {
	described := value.NewList()
	for _, name := range names.children() {
		described.Append(describeName(name))
	}
	return described
}

func describeName(name element) string {
	switch name.tag {
	case primitive(domainName):
		return "DNS:" + string(name.content)
	case primitive(emailName):
		return "mail:" + string(name.content)
	case primitive(uriName):
		return "URI:" + string(name.content)
	case primitive(registeredName):
		return "RID:" + name.oid()
	case constructed(directoryName):
		return "dirName:" + ReadName(name.content).String()
	case primitive(addressName):
		return "IP:" + describeAddress(name.content)
	}
	return "otherName:" + name.find(tags.OBJECT_IDENTIFIER).oid()
}

func describeAddress(raw []byte) string {
	if address, ok := netip.AddrFromSlice(raw); ok {
		return address.StringExpanded()
	}
	address, _ := netip.AddrFromSlice(raw[:len(raw)/2])
	length, _ := net.IPMask(raw[len(raw)/2:]).Size()
	return fmt.Sprintf("%s/%d", address.StringExpanded(), length)
}
