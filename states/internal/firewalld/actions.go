package firewalld

import (
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

type zoneName struct {
	Zone string `arg:",required"`
}

type newZoneCall struct {
	zoneName
	Restart bool `default:"true"`
}

type newServiceCall struct {
	Name    string `arg:",required"`
	Restart bool   `default:"true"`
}

type zoneServiceCall struct {
	serviceCall
	zoneCall
}

type portCall struct {
	zoneName
	Port string `arg:",required"`
	permanentCall
	ForceMasquerade bool
}

type forwardCall struct {
	zoneName
	Src     string `arg:",required"`
	Dest    string `arg:",required"`
	Proto   string `default:"tcp"`
	Dstaddr string
	permanentCall
	ForceMasquerade bool
}

type icmpCall struct {
	zoneName
	ICMP string `arg:"icmp,required"`
	permanentCall
}

type interfaceCall struct {
	zoneName
	Interface string `arg:",required"`
	permanentCall
}

type sourceCall struct {
	zoneName
	Source string `arg:",required"`
	permanentCall
}

type richRuleCall struct {
	zoneName
	Rule string `arg:",required"`
	permanentCall
}

type servicePortCall struct {
	serviceCall
	Port string `arg:",required"`
}

type serviceProtocolCall struct {
	serviceCall
	Protocol string `arg:",required"`
}

// action registers a function that runs commands, and returns what the last one printed. It skips an empty command.
func action[P any](name, doc string, commands func(P) [][]string) {
	states.RegisterAction("firewalld."+name, doc, func(env *states.Env, w host.Writer, a P) (out any, err error) {
		for _, command := range commands(a) {
			if len(command) > 0 && err == nil {
				out, err = change(env, w, command...)
			}
		}
		return out, err
	}).Needs("firewall-cmd")
}

func init() {
	action("reload_rules", "Loads the permanent configuration.", func(*states.NoArgs) [][]string {
		return [][]string{{"--reload"}}
	})
	action("make_permanent", "Saves the running configuration.", func(*states.NoArgs) [][]string {
		return [][]string{{"--runtime-to-permanent"}}
	})
	action("set_default_zone", "Sets the default zone.", func(a *zoneName) [][]string {
		return [][]string{{"--set-default-zone=" + a.Zone}}
	})
	registerLifecycle("new", "Makes")
	registerLifecycle("delete", "Removes")
	registerItems("add", "Adds", "to")
	registerItems("remove", "Removes", "from")
	action("block_icmp", "Blocks an ICMP type in a zone.", func(a *icmpCall) [][]string {
		return [][]string{a.in(a.Zone, "--add-icmp-block="+a.ICMP)}
	})
	action("allow_icmp", "Stops blocking an ICMP type in a zone.", func(a *icmpCall) [][]string {
		return [][]string{a.in(a.Zone, "--remove-icmp-block="+a.ICMP)}
	})
}

func registerLifecycle(verb, does string) {
	action(verb+"_zone", does+" a zone.", func(a *newZoneCall) [][]string {
		return [][]string{{"--permanent", "--" + verb + "-zone=" + a.Zone}, tool.FlagIf(a.Restart, "--reload")}
	})
	action(verb+"_service", does+" a service.", func(a *newServiceCall) [][]string {
		return [][]string{{"--permanent", "--" + verb + "-service=" + a.Name}, tool.FlagIf(a.Restart, "--reload")}
	})
}

func registerItems(verb, does, preposition string) {
	option := "--" + verb + "-"
	doc := func(item, owner string) string { return does + " " + item + " " + preposition + " a " + owner + "." }
	masquerade := func(forced bool, zone string) []string {
		return tool.FlagIf(forced, "--permanent", "--zone="+zone, "--add-masquerade")
	}
	action(verb+"_service", doc("a service", "zone"), func(a *zoneServiceCall) [][]string {
		return [][]string{a.in(a.Zone, option+"service="+a.Service)}
	})
	action(verb+"_masquerade", doc("masquerading", "zone"), func(a *zoneCall) [][]string {
		return [][]string{a.in(a.Zone, option+"masquerade")}
	})
	action(verb+"_port", doc("a port", "zone"), func(a *portCall) [][]string {
		return [][]string{masquerade(a.ForceMasquerade, a.Zone), a.in(a.Zone, option+"port="+a.Port)}
	})
	action(verb+"_port_fwd", doc("a forwarded port", "zone"), func(a *forwardCall) [][]string {
		item := forward{a.Src, a.Proto, a.Dest, a.Dstaddr}.String()
		return [][]string{masquerade(a.ForceMasquerade, a.Zone), a.in(a.Zone, option+"forward-port="+item)}
	})
	action(verb+"_interface", doc("an interface", "zone"), func(a *interfaceCall) [][]string {
		return [][]string{a.in(a.Zone, option+"interface="+a.Interface)}
	})
	action(verb+"_source", doc("a source", "zone"), func(a *sourceCall) [][]string {
		return [][]string{a.in(a.Zone, option+"source="+a.Source)}
	})
	action(verb+"_rich_rule", doc("a rich rule", "zone"), func(a *richRuleCall) [][]string {
		return [][]string{a.in(a.Zone, option+"rich-rule="+a.Rule)}
	})
	action(verb+"_service_port", doc("a port", "service"), func(a *servicePortCall) [][]string {
		return [][]string{{"--permanent", "--service=" + a.Service, option + "port=" + a.Port}}
	})
	action(verb+"_service_protocol", doc("a protocol", "service"), func(a *serviceProtocolCall) [][]string {
		return [][]string{{"--permanent", "--service=" + a.Service, option + "protocol=" + a.Protocol}}
	})
}
