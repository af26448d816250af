package ifupdown

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
)

// The options that either family takes, or one alone. They are written in this order.
const (
	optionOrder = `autoconf privext dhcp hwaddress vlan-raw-device address netmask broadcast network metric gateway
		pointopoint scope hostname media leasehours leasetime vendor client bootfile server endpoint dstaddr local ttl
		mtu provider unit options dns-nameservers dns-search accept_ra preferred-lifetime dad-attempts dad-interval
		wireless-essid wireless-mode wpa-ap-scan wpa-conf wpa-driver wpa-group wpa-key-mgmt wpa-pairwise wpa-proto
		wpa-psk wpa-roam wpa-ssid`
	ipv4Only = `network metric pointopoint hostname leasehours leasetime vendor client bootfile server dstaddr provider
		unit options`
	ipv6Only = "autoconf privext dhcp media accept_ra preferred-lifetime dad-attempts dad-interval"
	integers = "metric mtu ttl unit leasehours leasetime autoconf privext dhcp accept_ra"
	// These mean IPv4 unless they have the prefix ipv6.
	ipv4UnlessPrefixed = "proto address addresses gateway broadcast"
)

func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// settings are a state's free-form arguments. It notes which were used, and the first fault.
type settings struct {
	iface string
	given *value.Dict
	used  map[string]bool
	err   error
}

// newSettings gives each argument the name that ifupdown has for it, keeping a prefix of ipv4 or ipv6.
func newSettings(iface string, arguments *value.Dict) *settings {
	renamed := map[string]string{
		"ipaddr": "address", "ipaddrs": "addresses", "ipaddresses": "addresses", "hwaddr": "hwaddress",
		"addr": "hwaddress", "dns": "dns-nameservers", "search": "dns-search",
	}
	s := &settings{iface: iface, given: value.NewDict(), used: map[string]bool{}}
	for _, key := range arguments.Names() {
		name := strings.TrimPrefix(strings.TrimPrefix(key, "ipv4"), "ipv6")
		prefix := strings.TrimSuffix(key, name)
		if hyphenated := strings.ReplaceAll(name, "_", "-"); isOneOf(hyphenated, optionOrder) {
			name = hyphenated
		}
		if arguments.Get(key) != nil && (key != "addr" || !arguments.Has("hwaddr")) {
			s.given.Set(prefix+cmp.Or(renamed[name], name), arguments.Get(key))
		}
	}
	return s
}

func (s *settings) refuse(option, expected string) {
	fault := fmt.Errorf("Invalid option -- Interface: %s, Option: %s, Expected: [%s]", s.iface, option, expected)
	s.err = cmp.Or(s.err, fault)
}

// list returns the items of an argument, each of which must fit on a line.
func (s *settings) list(name string) []string {
	s.used[name] = true
	if !s.given.Has(name) {
		return nil
	}
	items := value.Strs(value.OneOrMany(s.given.Get(name)))
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
		if strings.ContainsAny(items[i], "\r\n") || strings.HasSuffix(items[i], `\`) {
			s.refuse(name, "one line")
		}
	}
	return items
}

func (s *settings) text(name string) string { return strings.Join(s.list(name), " ") }

// onOff returns "on", "off", or "" if the argument was not given.
func (s *settings) onOff(name string) string {
	switch text := strings.ToLower(s.text(name)); {
	case text == "":
	case isOneOf(text, "yes on true 1"):
		return "on"
	case isOneOf(text, "no off false 0"):
		return "off"
	default:
		s.refuse(name, "yes|on|true|1|no|off|false|0")
	}
	return ""
}

func (s *settings) unused() (names []string) {
	return slices.DeleteFunc(s.given.Names(), func(name string) bool { return s.used[name] })
}

// family is one of the two kinds of stanza.
type family struct {
	name, prefix string
	methods      string
	foreign      string // the options that it does not take
	bits         int
}

var families = []family{
	{"inet", "ipv4", "bootp dhcp static manual loopback ppp", ipv6Only, 32},
	{"inet6", "ipv6", "auto loopback static manual dhcp v4tunnel 6to4", ipv4Only, 128},
}

// key returns the argument that gives the family's option, or "".
func (f family) key(s *settings, option string) string {
	switch {
	case s.given.Has(f.prefix + option):
		return f.prefix + option
	case isOneOf(option, f.foreign) || f.name == "inet6" && isOneOf(option, ipv4UnlessPrefixed):
		return ""
	case f.name == "inet6" && option == "netmask" && strings.Contains(s.given.Text(option), "."):
		return ""
	}
	return option
}

func (f family) isAddress(text string) bool {
	address, err := netip.ParseAddr(text)
	if prefix, prefixErr := netip.ParsePrefix(text); prefixErr == nil {
		address, err = prefix.Addr(), nil
	}
	return err == nil && address.BitLen() == f.bits
}

// expected says what an option must be, or "" if the text is that.
func (f family) expected(option, text string) string {
	number, notNumber := strconv.Atoi(text)
	switch {
	case isOneOf(option, "address gateway pointopoint") && !f.isAddress(text):
		return "IP" + f.prefix[2:] + " address"
	case option == "netmask" && notNumber == nil && number >= 0 && number <= f.bits:
	case option == "netmask":
		if _, bits := net.IPMask(net.ParseIP(text).To4()).Size(); bits != f.bits {
			return "netmask"
		}
	case isOneOf(option, integers) && notNumber != nil:
		return "integer"
	}
	return ""
}

func (f family) option(s *settings, name string) string {
	key := f.key(s, name)
	text := s.text(key)
	if flag, isFlag := s.given.Get(key).(bool); isFlag {
		text = map[bool]string{true: "1", false: "0"}[flag]
	}
	if expected := f.expected(name, text); text != "" && expected != "" {
		s.refuse(key, expected)
	}
	return text
}

// method returns "" if the interface is to have no stanza of the family.
func (f family) method(s *settings, hasAddress bool) string {
	key := f.key(s, "proto")
	method := s.text(key)
	switch {
	case s.onOff("enable_"+f.prefix) == "off":
		return ""
	case hasAddress && (method == "" || method == "none"):
		return "static"
	case method == "none": // as on Red Hat
		return "manual"
	case method != "" && !isOneOf(method, f.methods):
		s.refuse(key, strings.ReplaceAll(f.methods, " ", "|"))
	}
	return method
}

// stanzas returns one for the first address, and one more for each other: ifupdown takes one address a stanza.
func (f family) stanzas(s *settings) []stanza {
	addresses := strings.Fields(f.option(s, "address") + " " + s.text(f.key(s, "addresses")))
	main := stanza{family: f.name, method: f.method(s, len(addresses) > 0)}
	if main.method == "" {
		return nil
	}
	for _, name := range strings.Fields(optionOrder) {
		text := f.option(s, name)
		if name == "address" && len(addresses) > 0 {
			text = addresses[0]
		}
		main.add(name, text)
	}
	stanzas := []stanza{main}
	for i, address := range addresses {
		if !f.isAddress(address) {
			s.refuse(f.key(s, "addresses"), f.expected("address", address))
		}
		more := stanza{family: f.name, method: "static"}
		more.add("address", address)
		if !strings.Contains(address, "/") {
			more.add("netmask", f.option(s, "netmask"))
		}
		if i > 0 {
			stanzas = append(stanzas, more)
		}
	}
	return stanzas
}

// add leaves out an option that has no value.
func (s *stanza) add(name, text string) {
	if text != "" {
		s.options = append(s.options, [2]string{name, text})
	}
}
