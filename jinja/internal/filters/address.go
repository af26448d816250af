package filters

import (
	"math/big"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"formula/jinja/value"
)

// address is an IP address, with or without the length of its network.
type address struct {
	ip        netip.Addr
	bits      int
	hasLength bool
}

// parseAddress takes what Python's ip_address and ip_interface take: text, or a number.
func parseAddress(v any) (address, bool) {
	if n, ok := value.AsBig(v); ok && n.Sign() >= 0 && n.BitLen() <= 128 {
		size := 4
		if n.BitLen() > 32 {
			size = 16
		}
		ip, _ := netip.AddrFromSlice(n.FillBytes(make([]byte, size)))
		return address{ip: ip, bits: ip.BitLen()}, true
	}
	text, _ := value.AsText(v)
	text, length, hasLength := strings.Cut(text, "/")
	ip, err := netip.ParseAddr(text)
	a := address{ip, ip.BitLen(), hasLength}
	if hasLength {
		a.bits = prefixLength(length, ip.Is4())
	}
	return a, err == nil && a.bits >= 0 && a.bits <= ip.BitLen()
}

// prefixLength reads a number, a netmask or a host mask, or gives -1.
func prefixLength(text string, masksAllowed bool) int {
	if n, err := strconv.ParseUint(text, 10, 8); err == nil {
		return int(n)
	}
	if mask, err := netip.ParseAddr(text); err == nil && mask.Is4() && masksAllowed {
		// A host mask, such as 0.0.0.255, is a netmask with every bit inverted.
		m := mask.As4()
		for _, candidate := range []net.IPMask{m[:], {^m[0], ^m[1], ^m[2], ^m[3]}} {
			if ones, size := candidate.Size(); size != 0 {
				return ones
			}
		}
	}
	return -1
}

func (a address) String() string {
	if a.hasLength {
		return a.withLength()
	}
	return a.ip.String()
}

func (a address) withLength() string { return a.ip.String() + "/" + strconv.Itoa(a.bits) }

func (a address) network() netip.Prefix { return netip.PrefixFrom(a.ip, a.bits).Masked() }

func (a address) version() int {
	if a.ip.Is4() {
		return 4
	}
	return 6
}

// size counts the addresses in the network.
func (a address) size() any {
	hostBits := uint(a.ip.BitLen() - a.bits)
	return value.Integer(new(big.Int).Lsh(big.NewInt(1), hostBits))
}

// hosts lists the network's addresses, without its own address and IPv4's broadcast address.
func (a address) hosts() (any, error) {
	hostBits := a.ip.BitLen() - a.bits
	if hostBits > 62 || 1<<hostBits > value.MaxItems {
		return nil, value.ErrTooMany
	}
	hosts := make([]any, 1<<hostBits)
	ip := a.network().Addr()
	for i := range hosts {
		hosts[i] = ip.String()
		ip = ip.Next()
	}
	if hostBits > 1 {
		hosts = hosts[1:]
		if a.ip.Is4() {
			hosts = hosts[:len(hosts)-1]
		}
	}
	return value.NewList(hosts...), nil
}

func (a address) within(networks string) bool {
	for network := range strings.FieldsSeq(networks) {
		if netip.MustParsePrefix(network).Contains(a.ip.WithZone("")) {
			return true
		}
	}
	return false
}

// From IANA's registries of special-purpose addresses.
const (
	privateNetworks = `0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
		192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
		::/127 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 3fff::/20 fc00::/7 fe80::/10`
	reachableExceptions = `192.0.0.9/32 192.0.0.10/32
		2001:1::1/128 2001:1::2/128 2001:3::/32 2001:4:112::/48 2001:20::/27`
	reservedNetworks = `240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9`
)

// is tests one of the options that the address filters take. Salt ignores those it does not know.
func (a address) is(option string) bool {
	a.ip = a.ip.Unmap()
	switch option {
	case "private":
		return a.within(privateNetworks) && !a.within(reachableExceptions)
	case "global", "public":
		return !a.is("private")
	case "link-local", "linklocal", "link_local", "ll":
		return a.ip.IsLinkLocalUnicast()
	case "loopback", "lo":
		return a.ip.IsLoopback() && (a.ip.Is4() || a.bits == 128)
	case "multicast":
		return a.ip.IsMulticast()
	case "reserved":
		return a.within(reservedNetworks)
	case "site-local", "site_local", "sl":
		return a.within("fec0::/10")
	case "unspecified":
		return a.ip.IsUnspecified() && (a.ip.Is4() || a.bits == 128)
	}
	return true
}
