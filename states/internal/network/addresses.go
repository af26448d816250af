package network

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

type cidrArgs struct {
	CIDR string `arg:"cidr,required"`
}

type addressArgs struct {
	Address string `arg:"ip_addr,required"`
}

func init() {
	states.RegisterFunction("network.calc_net",
		"Returns the network that an address and a netmask are in, in CIDR form.", calcNet)
	states.RegisterFunction("network.convert_cidr",
		"Returns the network address, netmask and broadcast address of a CIDR.", convertCIDR)
	states.RegisterFunction("network.ip_in_subnet", "Says whether an address, or any of a list, is in a network.",
		ipInSubnet)
	ofAddress("network.is_private", "Says whether an address is reserved for other uses than the internet.", isPrivate)
	ofAddress("network.is_loopback", "Says whether an address is a loopback one.", netip.Addr.IsLoopback)
	ofAddress("network.reverse_ip", "Returns the name of an address's PTR record.", reverseName)
}

func ofAddress[R any](name, doc string, describe func(netip.Addr) R) {
	states.RegisterFunction(name, doc, func(_ *states.Env, args *addressArgs) (any, error) {
		address, err := parseAddress(args.Address)
		if err != nil {
			return nil, err
		}
		return describe(address), nil
	})
}

func parseAddress(text string) (netip.Addr, error) {
	address, err := netip.ParseAddr(text)
	if err != nil {
		err = fmt.Errorf("'%s' is not an IPv4 or IPv6 address", text)
	}
	return address, err
}

// parseNetwork reads an address that stands alone, or has a prefix length, a netmask or a host mask after a slash.
func parseNetwork(text string) (netip.Prefix, error) {
	before, after, slashed := strings.Cut(text, "/")
	address, err := netip.ParseAddr(before)
	bits := address.BitLen()
	if slashed && err == nil {
		bits = prefixLength(after)
	}
	if network := netip.PrefixFrom(address, bits); network.IsValid() {
		return network, nil
	}
	return netip.Prefix{}, fmt.Errorf("'%s' is not an IPv4 or IPv6 network", text)
}

func prefixLength(text string) int {
	if bits, err := strconv.Atoi(text); err == nil {
		return bits
	}
	mask := net.IPMask(net.ParseIP(text).To4())
	for range 2 {
		if ones, size := mask.Size(); size > 0 {
			return ones
		}
		for i := range mask {
			mask[i] = ^mask[i]
		}
	}
	return -1
}

// contains takes a malformed network for one with no addresses, as Salt does.
func contains(env *states.Env, cidr string, address netip.Addr) bool {
	network, err := parseNetwork(cidr)
	if err != nil || network != network.Masked() {
		env.Log.Error(fmt.Sprintf("Invalid CIDR '%s'", cidr))
		return false
	}
	return network.Contains(address)
}

// isPrivate is wider than netip's, as Python's is.
func isPrivate(address netip.Addr) bool {
	const reserved = "0.0.0.0/8 192.0.0.0/24 192.0.2.0/24 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 " +
		"::/128 100::/64 2001::/23 2001:db8::/32"
	return address.IsPrivate() || address.IsLoopback() || address.IsLinkLocalUnicast() ||
		slices.ContainsFunc(strings.Fields(reserved), func(network string) bool {
			return netip.MustParsePrefix(network).Contains(address)
		})
}

func reverseName(address netip.Addr) string {
	parts, zone := strings.Split(address.String(), "."), ".in-addr.arpa"
	if address.Is6() {
		parts, zone = strings.Split(fmt.Sprintf("%x", address.AsSlice()), ""), ".ip6.arpa"
	}
	slices.Reverse(parts)
	return strings.Join(parts, ".") + zone
}

type calcNetArgs struct {
	addressArgs
	Netmask *string
}

func calcNet(_ *states.Env, args *calcNetArgs) (any, error) {
	if args.Netmask != nil {
		args.Address += "/" + *args.Netmask
	}
	network, err := parseNetwork(args.Address)
	return network.Masked().String(), err
}

func netmask(network netip.Prefix) netip.Addr {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(network.Bits(), network.Addr().BitLen()))
	return mask
}

func convertCIDR(_ *states.Env, args *cidrArgs) (any, error) {
	network, err := parseNetwork(args.CIDR)
	if err != nil {
		return nil, err
	}
	last := network.Addr().AsSlice()
	for i, bits := range netmask(network).AsSlice() {
		last[i] |= ^bits
	}
	broadcast, _ := netip.AddrFromSlice(last)
	return value.NewDict(
		"network", network.Masked().Addr().String(),
		"netmask", netmask(network).String(),
		"broadcast", broadcast.String(),
	), nil
}

type ipInSubnetArgs struct {
	Addresses []string `arg:"ip_addr,required"`
	cidrArgs
}

func ipInSubnet(env *states.Env, args *ipInSubnetArgs) (any, error) {
	for _, text := range args.Addresses {
		address, err := parseAddress(text)
		if err != nil || contains(env, args.CIDR, address) {
			return err == nil, err
		}
	}
	return false, nil
}
