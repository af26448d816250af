package hostnet

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"formula/jinja/value"
)

// lookupLimit outlasts the resolver's wait for one dead name server, so that the next is tried.
const lookupLimit = 7 * time.Second

// CanonicalName is the full name that /etc/hosts or DNS gives to name, or else name itself.
func CanonicalName(ctx context.Context, name string) string {
	ctx, cancel := context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	canonical, err := net.DefaultResolver.LookupCNAME(ctx, name)
	if err != nil || canonical == "" {
		return name
	}
	return strings.TrimSuffix(canonical, ".")
}

// Resolve lists the addresses of name in the family "ip4" or "ip6". It is empty if there are none.
func Resolve(ctx context.Context, family, name string) *value.List {
	ctx, cancel := context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, family, name)
	texts := value.NewList()
	for _, address := range addresses {
		if text := address.Unmap().String(); value.Index(texts.Items, text) < 0 {
			texts.Append(text)
		}
	}
	return texts
}

// Names lists the full names that the addresses of interfaces resolve back to.
func Names(ctx context.Context, interfaces *value.Dict) *value.List {
	ctx, cancel := context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	var all []string
	for _, address := range Addresses(interfaces, func(a netip.Addr) bool { return !a.IsLoopback() }).Items {
		names, _ := net.DefaultResolver.LookupAddr(ctx, value.Str(address))
		for i, name := range names {
			name = strings.TrimSuffix(name, ".")
			if i == 0 || strings.Contains(name, ".") {
				all = append(all, name)
			}
		}
	}
	slices.Sort(all)
	return value.ListOf(slices.Compact(all))
}
