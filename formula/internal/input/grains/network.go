package grains

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"formula/jinja/value"
	"formula/states/hostnet"
)

func addNetwork(grains, opts *value.Dict, hostname string) {
	// Each lookup has its own time limit, and a lazy grain outlives the call that loaded it.
	ctx := context.Background()
	interfaces := sync.OnceValue(func() *value.Dict {
		found, _ := hostnet.Interfaces()
		return found
	})
	fqdn := sync.OnceValue(func() string { return hostnet.CanonicalName(ctx, hostname) })
	withFQDNs := !opts.Has("enable_fqdns_grains") || opts.Flag("enable_fqdns_grains")

	addLazily(grains, gateways, "ip_gw", "ip4_gw", "ip6_gw")
	grains.SetLazy("dns", func() any {
		// With systemd-resolved, /etc/resolv.conf names only its local stub. This file has the real servers.
		if upstream := read("/run/systemd/resolve/resolv.conf"); upstream != "" {
			return resolver(upstream)
		}
		return resolver(read("/etc/resolv.conf"))
	})
	grains.SetLazy("fqdns", func() any {
		if !withFQDNs {
			return value.NewList()
		}
		return hostnet.Names(ctx, interfaces())
	})
	grains.Set("localhost", hostname)
	addLazily(grains, func() *value.Dict { return nameParts(fqdn()) }, "fqdn", "host", "domain")
	addLazily(grains, func() *value.Dict { return addresses(interfaces()) },
		"hwaddr_interfaces", "ip4_interfaces", "ip6_interfaces", "ip_interfaces", "ipv4", "ipv6")
	for _, family := range []string{"ip4", "ip6"} {
		grains.SetLazy("fqdn_"+family, func() any { return hostnet.Resolve(ctx, family, fqdn()) })
	}
}

func nameParts(fqdn string) *value.Dict {
	short, domain, _ := strings.Cut(fqdn, ".")
	return value.NewDict("fqdn", fqdn, "host", short, "domain", domain)
}

func addresses(interfaces *value.Dict) *value.Dict {
	hardware := value.NewDict()
	for name, about := range interfaces.All() {
		if address, ok := about.(*value.Dict).LookupText("hwaddr"); ok {
			hardware.Set(name, address)
		}
	}
	return value.NewDict(
		"hwaddr_interfaces", hardware,
		"ip4_interfaces", byInterface(interfaces, netip.Addr.Is4),
		"ip6_interfaces", byInterface(interfaces, netip.Addr.Is6),
		"ip_interfaces", byInterface(interfaces, netip.Addr.IsValid),
		"ipv4", hostnet.Addresses(interfaces, netip.Addr.Is4),
		"ipv6", hostnet.Addresses(interfaces, netip.Addr.Is6),
	)
}

func byInterface(interfaces *value.Dict, keep func(netip.Addr) bool) *value.Dict {
	lists := value.NewDict()
	for name, about := range interfaces.All() {
		list := value.NewList()
		for _, prefix := range hostnet.Prefixes(about.(*value.Dict)) {
			if keep(prefix.Addr()) {
				list.Append(prefix.Addr().String())
			}
		}
		lists.Set(name, list)
	}
	return lists
}

// gateways gives, for IPv4 and IPv6, the default route's gateway: true if it has none, and false with no such route.
func gateways() *value.Dict {
	found := value.NewDict("ip_gw", false, "ip4_gw", false, "ip6_gw", false)
	routes, _ := hostnet.Routes()
	for _, route := range slices.Backward(routes) {
		if route.Destination.Bits() != 0 {
			continue
		}
		name := "ip6_gw"
		if route.Destination.Addr().Is4() {
			name = "ip4_gw"
		}
		found.Set("ip_gw", true)
		found.Set(name, true)
		if route.Gateway.IsValid() {
			found.Set(name, route.Gateway.String())
		}
	}
	return found
}

// resolver gives the dns grain for the text of resolv.conf.
func resolver(text string) *value.Dict {
	dns := value.NewDict(
		"nameservers", value.NewList(),
		"ip4_nameservers", value.NewList(),
		"ip6_nameservers", value.NewList(),
		"sortlist", value.NewList(),
		"domain", "",
		"search", value.NewList(),
		"options", value.NewList(),
	)
	add := func(name string, words ...string) {
		for _, word := range words {
			if list := dns.Get(name).(*value.List); value.Index(list.Items, word) < 0 {
				list.Append(word)
			}
		}
	}
	for line := range strings.Lines(text) {
		if comment := strings.IndexAny(line, "#;"); comment >= 0 {
			line = line[:comment]
		}
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		switch strings.ToLower(words[0]) {
		case "nameserver":
			if address, err := netip.ParseAddr(words[1]); err == nil {
				add("nameservers", address.String())
				if address.Is4() {
					add("ip4_nameservers", address.String())
				} else {
					add("ip6_nameservers", address.String())
				}
			}
		case "domain":
			dns.Set("domain", words[1])
		case "search":
			dns.Set("search", value.ListOf(words[1:]))
		case "sortlist":
			add("sortlist", words[1:]...)
		case "options":
			add("options", words[1])
		}
	}
	return dns
}
