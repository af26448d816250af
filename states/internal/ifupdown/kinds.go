package ifupdown

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
)

// define turns a state's arguments into the definition of an interface of some kind, such as a bridge.
func (s *settings) define(kind string, enabled bool) (definition, error) {
	if !isOneOf(kind, "eth alias bridge bond slave vlan") {
		return definition{}, fmt.Errorf(
			"Interfaces of type '%s' are not supported; eth, alias, bridge, bond, slave, vlan and source are", kind)
	}
	if kind == "slave" {
		s.given.Set("proto", "manual")
	}
	if parent, _, found := strings.Cut(s.iface, "."); kind == "vlan" && found && !s.given.Has("vlan-raw-device") {
		s.given.Set("vlan-raw-device", parent)
	}
	d := definition{auto: enabled, hotplug: s.onOff("hotplug") == "on"}
	for _, f := range families {
		d.stanzas = append(d.stanzas, f.stanzas(s)...)
	}
	if len(d.stanzas) == 0 {
		if enabled && isOneOf(kind, "eth alias") {
			s.refuse("proto", strings.ReplaceAll(families[0].methods, " ", "|"))
		}
		d.stanzas = []stanza{{family: "inet", method: "manual"}}
		d.stanzas[0].add("vlan-raw-device", s.text("vlan-raw-device"))
		d.stanzas[0].add("mtu", families[0].option(s, "mtu"))
	}
	// What concerns the link goes in one stanza, as ifup would otherwise do it once for each.
	s.addLinkOptions(&d.stanzas[0], kind)
	return d, s.err
}

func (s *settings) addLinkOptions(to *stanza, kind string) {
	if kind == "slave" {
		to.add("bond-master", s.required("master", kind))
	}
	if kind == "bridge" {
		s.addBridge(to)
	} else {
		s.addEthtool(to)
	}
	if kind == "bond" {
		s.addBond(to)
	}
	for _, phase := range strings.Fields("pre-up up post-up pre-down down post-down") {
		for _, command := range s.list(strings.ReplaceAll(phase, "-", "_") + "_cmds") {
			to.add(phase, command)
		}
	}
}

func (s *settings) required(name, kind string) string {
	text := s.text(name)
	if text == "" {
		s.err = cmp.Or(s.err, fmt.Errorf("%s is a required setting for %s interfaces", name, kind))
	}
	return text
}

func (s *settings) addEthtool(to *stanza) {
	to.add("ethernet-autoneg", s.onOff("autoneg"))
	to.add("link-duplex", s.text("duplex"))
	to.add("link-speed", s.text("speed"))
	for _, offload := range strings.Fields("gro gso lro rx sg tso tx ufo") {
		to.add("offload-"+offload, s.onOff(offload))
	}
}

func (s *settings) addBridge(to *stanza) {
	for _, name := range strings.Fields("ageing bridgeprio fd gcint hello hw maxage maxwait pathcost portprio") {
		to.add("bridge_"+name, s.text(name))
	}
	to.add("bridge_ports", s.required("ports", "bridge"))
	to.add("bridge_stp", s.onOff("stp"))
	to.add("bridge_waitport", s.text("waitport"))
}

// addBond writes Salt's defaults too, so that a bond which Salt wrote is left alone.
func (s *settings) addBond(to *stanza) {
	modes := strings.Fields("balance-rr active-backup balance-xor broadcast 802.3ad balance-tlb balance-alb")
	given := s.required("mode", "bond")
	mode, err := strconv.Atoi(given)
	if err != nil {
		mode = slices.Index(modes, given)
	}
	if mode < 0 || mode >= len(modes) {
		s.refuse("mode", strings.Join(modes, "|"))
		return
	}
	defaults := map[string]string{"miimon": "100", "downdelay": "200", "updelay": "0", "use_carrier": "on"}
	targets := strings.Join(s.list("arp_ip_target"), ",")
	if targets != "" { // the kernel watches links by ARP or by their carrier, and not by both
		defaults = map[string]string{"arp_interval": "250"}
	}
	if modes[mode] == "802.3ad" {
		defaults["ad_select"], defaults["lacp_rate"] = "0", "0"
	}
	add := func(name, text string) { to.add("bond-"+name, cmp.Or(text, defaults[name])) }
	add("ad_select", s.text("ad_select"))
	add("arp_interval", s.text("arp_interval"))
	add("arp_ip_target", targets)
	add("downdelay", s.text("downdelay"))
	add("lacp_rate", strings.NewReplacer("slow", "0", "fast", "1").Replace(s.text("lacp_rate")))
	add("miimon", s.text("miimon"))
	add("mode", strconv.Itoa(mode))
	add("primary", s.text("primary"))
	add("slaves", s.required("slaves", "bond"))
	add("updelay", s.text("updelay"))
	add("use_carrier", map[string]string{"on": "1", "off": "0"}[s.onOff("use_carrier")])
	add("xmit_hash_policy", cmp.Or(s.text("hashing-algorithm"), s.text("xmit_hash_policy")))
}

// helperPackage returns the package whose hooks let ifup make an interface of the kind, or "".
func helperPackage(kind, name string) string {
	if kind == "vlan" && strings.Contains(name, ".") { // ifup makes these by itself
		return ""
	}
	return map[string]string{"bridge": "bridge-utils", "bond": "ifenslave", "vlan": "vlan"}[kind]
}

// lacksKind names a type of interface that only Salt has.
func lacksKind(argument string, args *value.Dict) string {
	kind := strings.ToLower(args.Text(argument))
	if argument == "type" && slices.Contains([]string{"clone", "dialup", "ipsec", "pppoe"}, kind) {
		return kind
	}
	return ""
}
