// Package firewall holds what the iptables and nftables states share: both take a rule as free-form arguments, ask
// about all the rules of a run at once, and may save the running rules to a file.
package firewall

import (
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// notOptions are the arguments of a state that are no part of its rule, beside requisites and those that begin with __.
var notOptions = []string{
	"name", "state", "fun", "sfun", "order", "name_order", "saltenv", "failhard", "parallel", "retry", "fire_event",
	"onlyif", "unless", "creates", "check_cmd", "cmd_opts_exclude", "runas", "runas_password", "umask",
	"reload_modules", "force_reload_modules", "reload_grains", "reload_pillar",
	"table", "chain", "family", "position", "save",
}

var requisites = []string{"require", "watch", "prereq", "prerequired", "onfail", "onchanges", "listen", "use"}

// Options returns the arguments that describe a rule, in their order.
func Options(arguments *value.Dict) *value.Dict {
	options := value.NewDict()
	for _, name := range arguments.Names() {
		stem, _, _ := strings.Cut(name, "_") // require_in and watch_any are requisites too
		if stem != "" && !slices.Contains(requisites, stem) && !slices.Contains(notOptions, name) {
			options.Set(name, arguments.Get(name))
		}
	}
	return options
}

// Upcoming returns the later states of the current state's module that have one of these functions.
// It is a guess at what will be asked next: guards and requisites may leave some out.
func Upcoming(env *states.Env, functions ...string) (chunks []*value.Dict) {
	if env.Peers == nil {
		return nil
	}
	for _, peer := range env.Peers() {
		if slices.Contains(functions, peer.Low.Text("fun")) {
			chunks = append(chunks, peer.Low)
		}
	}
	return chunks
}

// Changes is what Salt's firewall states report, whatever they changed.
func Changes(name any) *value.Dict { return value.NewDict("locale", name) }

// Inverse returns the reversal of the opposite change.
func Inverse(reversal states.Reversal) states.Reversal {
	reversal.Before, reversal.After = reversal.After, reversal.Before
	return reversal
}
