package network

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/merge"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/hostnet"
)

func init() {
	states.RegisterFunction("network.interfaces", "Describes each network interface.",
		func(env *states.Env, _ *states.NoArgs) (any, error) { return interfaces(env) })
	about("network.interface", "Lists the IPv4 settings of an interface.",
		func(found *value.Dict) any { return found.Get("inet") })
	about("network.interface_ip", "Returns the first IPv4 address of an interface.", func(found *value.Dict) any {
		address, _ := merge.Traverse(found, "inet:0:address", ":")
		return address
	})
	hardware := func(found *value.Dict) any { return found.Get("hwaddr") }
	about("network.hw_addr", "Returns the hardware address of an interface.", hardware)
	about("network.hwaddr", "Is another name for network.hw_addr.", hardware)
	states.RegisterFunction("network.ip_addrs", "Lists the host's IPv4 addresses.", addresses(4))
	states.RegisterFunction("network.ipaddrs", "Is another name for network.ip_addrs.", addresses(4))
	states.RegisterFunction("network.ip_addrs6", "Lists the host's IPv6 addresses.", addresses(16))
	states.RegisterFunction("network.ipaddrs6", "Is another name for network.ip_addrs6.", addresses(16))
	states.RegisterFunction("network.ip_networks", "Lists the IPv4 networks that the host is in.", networks(4))
	states.RegisterFunction("network.ip_networks6", "Lists the IPv6 networks that the host is in.", networks(16))
	states.RegisterFunction("network.subnets", "Lists the IPv4 networks of some interfaces, or of all.", subnets(4))
	states.RegisterFunction("network.subnets6", "Lists the IPv6 networks that the host is in, apart from loopback.",
		subnets(16))
	states.RegisterFunction("network.in_subnet", "Says whether the host has an address in a network.", inSubnet)
	states.RegisterFunction("network.get_hostname", "Returns the host's name.",
		func(env *states.Env, _ *states.NoArgs) (any, error) { return env.Host.Hostname() })
	states.RegisterFunction("network.get_fqdn", "Returns the host's full name.",
		func(env *states.Env, _ *states.NoArgs) (any, error) {
			name, err := env.Host.Hostname()
			return hostnet.CanonicalName(env.Context, name), err
		})
	states.RegisterFunction("network.fqdns", "Lists the names that the host's addresses resolve to.",
		func(env *states.Env, _ *states.NoArgs) (any, error) {
			all, err := interfaces(env)
			return value.NewDict("fqdns", hostnet.Names(env.Context, all)), err
		})
}

func interfaces(env *states.Env) (*value.Dict, error) {
	if env.Run.Interfaces != nil {
		return env.Run.Interfaces.DeepCopy(), nil
	}
	return hostnet.Interfaces()
}

type ifaceArgs struct {
	Iface string `arg:",required"`
}

// about registers a function of one interface. For an unknown one, Salt returns a message and does not fail.
func about(name, doc string, pick func(found *value.Dict) any) {
	states.RegisterFunction(name, doc, func(env *states.Env, args *ifaceArgs) (any, error) {
		all, err := interfaces(env)
		if err != nil {
			return nil, err
		}
		if !all.Has(args.Iface) {
			message := fmt.Sprintf(`Interface "%s" not in available interfaces: "%s"`,
				args.Iface, strings.Join(all.Names(), `", "`))
			env.Log.Error(message)
			return message, nil
		}
		if picked := pick(all.Child(args.Iface)); picked != nil {
			return picked, nil
		}
		return "", nil
	})
}

// Selection picks some of the host's addresses.
type Selection struct {
	Interface       []string
	IncludeLoopback bool
}

// prefixes lists the selected addresses that are so many bytes long, or any length for 0.
func (s Selection) prefixes(env *states.Env, length int) ([]netip.Prefix, error) {
	all, err := interfaces(env)
	patterns := strings.FieldsFunc(strings.Join(s.Interface, ","), func(r rune) bool { return r == ',' || r == ' ' })
	var found []netip.Prefix
	for _, name := range all.Names() {
		matches := func(pattern string) bool { return pyre.Glob(pattern, name) }
		if s.Interface == nil || slices.ContainsFunc(patterns, matches) {
			found = append(found, hostnet.Prefixes(all.Child(name))...)
		}
	}
	slices.SortFunc(found, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) })
	return slices.DeleteFunc(found, func(prefix netip.Prefix) bool {
		return length != 0 && prefix.Addr().BitLen() != 8*length || prefix.Addr().IsLoopback() && !s.IncludeLoopback
	}), err
}

type addressesArgs struct {
	Selection
	CIDR string `arg:"cidr"`
	Type string
}

func addresses(length int) func(*states.Env, *addressesArgs) (any, error) {
	return func(env *states.Env, args *addressesArgs) (any, error) {
		found, err := args.prefixes(env, length)
		var texts []string
		for _, prefix := range found {
			if args.wants(env, prefix.Addr()) {
				texts = append(texts, prefix.Addr().String())
			}
		}
		return value.ListOf(slices.Compact(texts)), err
	}
}

func (a *addressesArgs) wants(env *states.Env, address netip.Addr) bool {
	switch {
	case a.CIDR != "":
		return contains(env, a.CIDR, address)
	case a.Type == "public", a.Type == "private":
		return isPrivate(address) == (a.Type == "private")
	}
	return true
}

type networksArgs struct {
	Selection
	Verbose bind.Unsupported
}

func networks(length int) func(*states.Env, *networksArgs) (any, error) {
	return func(env *states.Env, args *networksArgs) (any, error) {
		found, err := args.prefixes(env, length)
		var texts []string
		for _, prefix := range found {
			if text := prefix.Masked().String(); !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
		return value.ListOf(texts), err
	}
}

type subnetsArgs struct{ Interfaces []string }

func subnets(length int) func(*states.Env, *subnetsArgs) (any, error) {
	return func(env *states.Env, args *subnetsArgs) (any, error) {
		return networks(length)(env, &networksArgs{Selection: Selection{Interface: args.Interfaces}})
	}
}

func inSubnet(env *states.Env, args *cidrArgs) (any, error) {
	found, err := Selection{}.prefixes(env, 0)
	isInside := func(prefix netip.Prefix) bool { return contains(env, args.CIDR, prefix.Addr()) }
	return slices.ContainsFunc(found, isInside), err
}
