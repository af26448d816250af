package filters

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"formula/jinja/ambient"
	"formula/jinja/internal/library"
	"formula/jinja/value"
)

func init() {
	add("is_ip", "Says whether the value is an IP address.", isAddress(0))
	add("is_ipv4", "Says whether the value is an IPv4 address.", isAddress(4))
	add("is_ipv6", "Says whether the value is an IPv6 address.", isAddress(6))
	add("ipaddr", "Keeps the IP addresses, in their standard form.", keepAddresses(0))
	add("ipv4", "Keeps the IPv4 addresses.", keepAddresses(4))
	add("ipv6", "Keeps the IPv6 addresses, in their standard form.", keepAddresses(6))
	add("ip_host", "Writes addresses with the length of their network.",
		describeAddresses(func(a address) (any, error) { return a.withLength(), nil }))
	add("network_hosts", "Lists the host addresses of a network.", describeAddresses(address.hosts))
	add("network_size", "Counts the addresses of a network.",
		describeAddresses(func(a address) (any, error) { return a.size(), nil }))
	for _, name := range [...]string{"ipaddr", "ipv4", "ipv6", "ip_host", "network_hosts", "network_size"} {
		library.Filters[name].TakesUndefined = true
	}
	addPlain("ipwrap", "Puts brackets around IPv6 addresses.", ipwrap)
	add("filter_by_networks", "Keeps the addresses that lie in given networks.", filterByNetworks)
	addOn(asText, "mac_str_to_bytes", "Turns a MAC address into six bytes.", macBytes)
	addOnHost("http_query", "Makes an HTTP request, as the function http.query does.", httpQuery)
	add("dns_check", "Fails, since formula does not have it.", func(runtime, any, *call) (any, error) {
		return nil, errors.New("formula does not support the filter 'dns_check', which uses the network")
	})
}

func httpQuery(machine ambient.Machine, url string, args *call) (any, error) {
	return machine.Query(value.Args{Positional: append([]any{url}, args.Positional...), Keywords: args.Keywords})
}

type addressOptions struct{ Options string }

// find gives the addresses among items that fit the options, IPv4 first. Version 0 is both.
func (o addressOptions) find(items []any, version int) (found []address) {
	for _, item := range items {
		a, ok := parseAddress(item)
		for option := range strings.SplitSeq(o.Options, ",") {
			ok = ok && a.is(strings.TrimSpace(option))
		}
		if ok && (version == 0 || version == a.version()) {
			found = append(found, a)
		}
	}
	slices.SortStableFunc(found, func(a, b address) int { return a.version() - b.version() })
	return found
}

// each converts the address in text, or those in a list. It gives None for anything else.
func (o addressOptions) each(subject any, version int, convert func(address) (any, error)) (any, error) {
	switch subject.(type) {
	case string, value.Markup:
		if found := o.find([]any{subject}, version); found != nil {
			return convert(found[0])
		}
	case *value.List, value.Tuple, *value.Generator:
		items, err := value.Iterate(subject)
		if err != nil {
			return nil, err
		}
		return listOf(mapItems(o.find(items, version), convert))
	}
	return nil, nil
}

func isAddress(version int) func(runtime, any, *addressOptions) (any, error) {
	return func(_ runtime, subject any, o *addressOptions) (any, error) {
		return o.find([]any{subject}, version) != nil, nil
	}
}

func keepAddresses(version int) func(runtime, any, *addressOptions) (any, error) {
	return func(_ runtime, subject any, o *addressOptions) (any, error) {
		return o.each(subject, version, func(a address) (any, error) { return a.String(), nil })
	}
}

type versionOptions struct {
	addressOptions
	Version int
}

func describeAddresses(describe func(address) (any, error)) func(runtime, any, *versionOptions) (any, error) {
	return func(_ runtime, subject any, o *versionOptions) (any, error) {
		result, err := o.each(subject, o.Version, describe)
		if !value.Truth(result) {
			return nil, err
		}
		return result, err
	}
}

func ipwrap(subject any) (any, error) {
	wrap := func(item any) (any, error) {
		a, ok := parseAddress(item)
		if !ok || a.version() == 4 {
			return item, nil
		}
		if a.hasLength {
			return nil, errors.New("an IPv6 network cannot be put in brackets")
		}
		return "[" + a.String() + "]", nil
	}
	if items, ok := value.AsItems(subject); ok {
		return listOf(mapItems(items, wrap))
	}
	return wrap(subject)
}

func parseNetwork(v any) (netip.Prefix, error) {
	a, ok := parseAddress(v)
	if !ok || a.network().Addr() != a.ip {
		return netip.Prefix{}, fmt.Errorf("%s is not a network, or has host bits set", value.Repr(v))
	}
	return a.network(), nil
}

func filterByNetworks(_ runtime, subject any, a *struct {
	Networks any `arg:",required"`
}) (any, error) {
	if a.Networks == nil {
		return subject, nil
	}
	given, err := value.Iterate(a.Networks)
	if err != nil {
		return nil, err
	}
	networks, err := mapItems(given, parseNetwork)
	if err != nil {
		return nil, err
	}
	dict, isDict := subject.(*value.Dict)
	if !isDict {
		return inNetworks(subject, networks)
	}
	kept := value.NewDict()
	for name, addresses := range dict.All() {
		inside, err := inNetworks(addresses, networks)
		if err != nil {
			return nil, err
		}
		kept.Set(name, inside)
	}
	return kept, nil
}

func inNetworks(addresses any, networks []netip.Prefix) (any, error) {
	items, err := value.Iterate(addresses)
	kept := value.NewList()
	for _, item := range items {
		for _, network := range networks {
			a, ok := parseAddress(item)
			if !ok || a.hasLength {
				return nil, fmt.Errorf("%s is not an IP address", value.Repr(item))
			}
			if network.Contains(a.ip.WithZone("")) {
				kept.Append(item)
			}
		}
	}
	return kept, err
}

func macBytes(_ runtime, text string, _ *none) (any, error) {
	if len(text) == len("00:00:00:00:00:00") {
		text = strings.ReplaceAll(text, text[2:3], "")
	}
	data, err := hex.DecodeString(text)
	if err != nil || len(data) != 6 {
		return nil, errors.New("the text is not a MAC address")
	}
	return value.Bytes(data), nil
}
