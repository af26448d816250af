package iptables

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/firewall"
	"formula/states/internal/shared/textfile"
)

// defaultPath returns the file that this system loads its rules from at boot.
func (f family) defaultPath(env *states.Env) (string, error) {
	var ipv4, ipv6 string
	switch env.Grains.Text("os_family") {
	case "Debian":
		ipv4, ipv6 = "/etc/iptables/rules.v4", "/etc/iptables/rules.v6"
	case "RedHat":
		ipv4, ipv6 = "/etc/sysconfig/iptables", "/etc/sysconfig/ip6tables"
	case "Arch", "Void":
		ipv4, ipv6 = "/etc/iptables/iptables.rules", "/etc/iptables/ip6tables.rules"
	case "Gentoo":
		ipv4, ipv6 = "/var/lib/iptables/rules-save", "/var/lib/ip6tables/rules-save"
	case "Alpine":
		ipv4, ipv6 = "/etc/iptables/rules-save", "/etc/iptables/rules6-save"
	default:
		return "", fmt.Errorf("%s has no usual file for iptables rules; name one", env.Grains.Text("os"))
	}
	if f == "ipv6" {
		return ipv6, nil
	}
	return ipv4, nil
}

// fileToSave reads a state's save argument, which is true or a path. It returns nil if nothing is to be saved.
func (f family) fileToSave(env *states.Env, save any) (*firewall.File, error) {
	if !value.Truth(save) {
		return nil, nil
	}
	path, _ := value.AsText(save)
	if strings.EqualFold(path, "true") {
		path = ""
	}
	return f.file(env, path)
}

// file returns the default file if path is "".
func (f family) file(env *states.Env, path string) (file *firewall.File, err error) {
	if path == "" {
		if path, err = f.defaultPath(env); err != nil {
			return nil, err
		}
	}
	content := func() (string, error) {
		return states.Fact(env.Run, savedFact{f}, func() (string, error) { return f.filteredRules(env) })
	}
	return &firewall.File{Path: path, Content: content, Essence: essence}, nil
}

type savedFact struct{ family family }

// filteredRules lists the running rules, without the lines that the setting iptables.save_filters matches.
func (f family) filteredRules(env *states.Env) (string, error) {
	ruleset, err := f.ruleset(env)
	if err != nil {
		return "", err
	}
	patterns, err := env.Call("config.option", value.Positional("iptables.save_filters", value.NewList()))
	if err != nil {
		return "", err
	}
	lines := textfile.Lines(ruleset.text)
	for _, pattern := range value.Strs(value.OneOrMany(patterns)) {
		filter, err := pyre.Compile(pattern, 0)
		if err != nil {
			return "", fmt.Errorf("iptables.save_filters: %w", err)
		}
		lines = slices.DeleteFunc(lines, func(line string) bool {
			match, _ := filter.Search(line) // a line that cannot be matched in time is kept
			return match != nil
		})
	}
	return strings.Join(lines, ""), nil
}

// essence is a listing without its dates and counters, and whatever the order of its chains.
func essence(listing string) string {
	var chains []string
	for _, chain := range parseRuleset(listing).chains {
		chains = append(chains, fmt.Sprintf("%s %s %s %q", chain.table, chain.name, chain.policy, chain.rules))
	}
	slices.Sort(chains)
	return textfile.Join(chains...)
}

func wroteTo(file *firewall.File) string { return `Wrote 1 lines to "` + file.Path + `"` }
