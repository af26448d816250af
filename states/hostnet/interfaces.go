// Package hostnet reads the host's network settings, for both grains and the network functions.
package hostnet

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"formula/jinja/value"
)

// Interfaces describes each network interface by name, as network.interfaces does.
func Interfaces() (*value.Dict, error) {
	links, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("listing network interfaces: %w", err)
	}
	all, byIndex := value.NewDict(), map[int]*value.Dict{}
	for _, link := range links {
		about := value.NewDict("up", link.Flags&net.FlagUp != 0)
		if link.Flags&net.FlagLoopback != 0 {
			link.HardwareAddr = make(net.HardwareAddr, 6)
		}
		if len(link.HardwareAddr) > 0 {
			about.Set("hwaddr", link.HardwareAddr.String())
		}
		all.Set(link.Name, about)
		byIndex[link.Index] = about
	}
	// Package net leaves out labels, broadcast addresses and scopes.
	err = dump(syscall.RTM_GETADDR, func(header []byte, attributes map[uint16][]byte) {
		if about := byIndex[int(binary.NativeEndian.Uint32(header[4:]))]; about != nil {
			addAddress(about, header, attributes)
		}
	})
	return all, err
}

// dump asks the kernel for a table of addresses or routes, and visits each row.
func dump(request int, visit func(header []byte, attributes map[uint16][]byte)) error {
	table, err := syscall.NetlinkRIB(request, syscall.AF_UNSPEC)
	if err != nil {
		return fmt.Errorf("reading network settings: %w", err)
	}
	messages, err := syscall.ParseNetlinkMessage(table)
	for _, message := range messages {
		parsed, notARow := syscall.ParseNetlinkRouteAttr(&message)
		if notARow != nil {
			continue
		}
		attributes := make(map[uint16][]byte, len(parsed))
		for _, attribute := range parsed {
			attributes[attribute.Attr.Type] = attribute.Value
		}
		visit(message.Data, attributes)
	}
	return err
}

func addAddress(about *value.Dict, header []byte, attributes map[uint16][]byte) {
	bits, flags, scope := int(header[1]), header[2], header[3]
	address, ok := netip.AddrFromSlice(attributes[syscall.IFA_LOCAL])
	if !ok {
		address, ok = netip.AddrFromSlice(attributes[syscall.IFA_ADDRESS])
		if !ok {
			return
		}
	}
	entry, group := value.NewDict(), "inet6"
	if address.Is4() {
		group = "inet"
		if flags&syscall.IFA_F_SECONDARY != 0 {
			group = "secondary"
			entry.Set("type", "inet")
		}
	}
	entry.Set("address", address.String())
	if address.Is4() {
		entry.Set("netmask", net.IP(net.CIDRMask(bits, 32)).String())
		entry.Set("broadcast", nil)
		if broadcast, ok := netip.AddrFromSlice(attributes[syscall.IFA_BROADCAST]); ok {
			entry.Set("broadcast", broadcast.String())
		}
		entry.Set("label", strings.TrimRight(string(attributes[syscall.IFA_LABEL]), "\x00"))
	} else {
		entry.Set("prefixlen", strconv.Itoa(bits))
		entry.Set("scope", map[byte]string{0: "global", 200: "site", 253: "link", 254: "host"}[scope])
	}
	about.Set(group, value.NewList(append(value.OneOrMany(about.Get(group)), entry)...))
}

// Prefixes lists the addresses of one of Interfaces' values, each with the length of its network.
func Prefixes(about *value.Dict) []netip.Prefix {
	var prefixes []netip.Prefix
	for _, group := range []string{"inet", "inet6", "secondary"} {
		for _, item := range value.OneOrMany(about.Get(group)) {
			entry := item.(*value.Dict)
			bits, err := strconv.Atoi(entry.Text("prefixlen"))
			if err != nil {
				bits, _ = net.IPMask(net.ParseIP(entry.Text("netmask")).To4()).Size()
			}
			prefixes = append(prefixes, netip.PrefixFrom(netip.MustParseAddr(entry.Text("address")), bits))
		}
	}
	return prefixes
}

// Addresses lists, in order and once each, the addresses of interfaces that keep accepts.
func Addresses(interfaces *value.Dict, keep func(netip.Addr) bool) *value.List {
	var addresses []netip.Addr
	for _, about := range interfaces.All() {
		for _, prefix := range Prefixes(about.(*value.Dict)) {
			if keep(prefix.Addr()) {
				addresses = append(addresses, prefix.Addr())
			}
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	texts := value.NewList()
	for _, address := range slices.Compact(addresses) {
		texts.Append(address.String())
	}
	return texts
}
