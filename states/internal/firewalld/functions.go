package firewalld

import (
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/textfile"
	"formula/states/internal/shared/tool"
)

type permanentCall struct {
	Permanent bool `default:"true"`
}

type zoneCall struct {
	Zone string
	permanentCall
}

type serviceCall struct {
	Service string `arg:",required"`
}

func (a permanentCall) with(arguments ...string) []string {
	return append(tool.FlagIf(a.Permanent, "--permanent"), arguments...)
}

// in is with, for the default zone if none is named.
func (a permanentCall) in(zone string, option string) []string {
	return a.with(append(tool.FlagIf(zone != "", "--zone="+zone), option)...)
}

func question[P any](name, doc string, arguments func(P) []string, read func(text string) any) {
	states.RegisterFunction("firewalld."+name, doc, func(env *states.Env, a P) (any, error) {
		text, err := ask(env, arguments(a)...)
		return read(text), err
	}).Needs("firewall-cmd")
}

func init() {
	text := func(text string) any { return text }
	words := func(text string) any { return value.ListOf(strings.Fields(text)) }
	lines := func(text string) any { return value.ListOf(textfile.Bodies(text)) }
	listing := func(text string) any { return parseListing(text) }
	fixed := func(option string) func(*states.NoArgs) []string {
		return func(*states.NoArgs) []string { return []string{option} }
	}
	global := func(option string) func(*permanentCall) []string {
		return func(a *permanentCall) []string { return a.with(option) }
	}
	ofZone := func(option string) func(*zoneCall) []string {
		return func(a *zoneCall) []string { return a.in(a.Zone, option) }
	}
	ofService := func(option string) func(*serviceCall) []string {
		return func(a *serviceCall) []string { return []string{"--permanent", "--service=" + a.Service, option} }
	}
	question("version", "Returns the version of firewalld.", fixed("--version"), text)
	question("default_zone", "Returns the default zone.", fixed("--get-default-zone"), text)
	question("list_zones", "Describes every zone.", global("--list-all-zones"), listing)
	question("get_zones", "Lists the zones.", global("--get-zones"), words)
	question("get_services", "Lists the services.", global("--get-services"), words)
	question("get_icmp_types", "Lists the ICMP types.", global("--get-icmptypes"), words)
	question("list_all", "Describes a zone.", ofZone("--list-all"), listing)
	question("list_services", "Lists a zone's services.", ofZone("--list-services"), words)
	question("list_ports", "Lists a zone's ports.", ofZone("--list-ports"), words)
	question("list_port_fwd", "Lists a zone's forwarded ports.", ofZone("--list-forward-ports"), readForwards)
	question("list_icmp_block", "Lists the ICMP types that a zone blocks.", ofZone("--list-icmp-blocks"), words)
	question("get_interfaces", "Lists a zone's interfaces.", ofZone("--list-interfaces"), words)
	question("get_sources", "Lists a zone's sources.", ofZone("--list-sources"), words)
	question("get_rich_rules", "Lists a zone's rich rules.", ofZone("--list-rich-rules"), lines)
	question("get_masquerade", "Says whether a zone masquerades.", ofZone("--list-all"), readMasquerade)
	question("get_service_ports", "Lists a service's ports.", ofService("--get-ports"), words)
	question("get_service_protocols", "Lists a service's protocols.", ofService("--get-protocols"), words)
}

func readForwards(text string) any {
	listed := value.NewList()
	for item := range strings.FieldsSeq(text) {
		f := parseForward(item)
		listed.Append(value.NewDict("Source port", f.port, "Protocol", f.protocol, "Destination port", f.toPort,
			"Destination address", f.toAddress))
	}
	return listed
}

func readMasquerade(text string) any {
	listing := parseListing(text)
	return slices.ContainsFunc(listing.Names(), func(zone string) bool { return masquerades(listing.Child(zone)) })
}
