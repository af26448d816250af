package hostnet

import (
	"encoding/binary"
	"net"
	"net/netip"
	"syscall"
)

// Route is a row of the main routing table.
type Route struct {
	Destination netip.Prefix
	Gateway     netip.Addr // zero for a network that is reached directly
	Interface   string
}

// Routes lists the main routing table.
func Routes() ([]Route, error) {
	links, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	names := make(map[int]string, len(links))
	for _, link := range links {
		names[link.Index] = link.Name
	}
	var routes []Route
	err = dump(syscall.RTM_GETROUTE, func(header []byte, attributes map[uint16][]byte) {
		family, bits, table := header[0], int(header[1]), header[4]
		everywhere, known := map[byte]netip.Addr{
			syscall.AF_INET: netip.IPv4Unspecified(), syscall.AF_INET6: netip.IPv6Unspecified(),
		}[family]
		if !known || table != syscall.RT_TABLE_MAIN {
			return
		}
		route := Route{Destination: netip.PrefixFrom(everywhere, 0)}
		if destination, ok := netip.AddrFromSlice(attributes[syscall.RTA_DST]); ok {
			route.Destination = netip.PrefixFrom(destination, bits)
		}
		route.Gateway, _ = netip.AddrFromSlice(attributes[syscall.RTA_GATEWAY])
		if index := attributes[syscall.RTA_OIF]; len(index) == 4 {
			route.Interface = names[int(binary.NativeEndian.Uint32(index))]
		}
		routes = append(routes, route)
	})
	return routes, err
}
