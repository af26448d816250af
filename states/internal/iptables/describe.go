package iptables

import (
	"cmp"
	"slices"
	"strings"

	"formula/jinja/value"
)

// describe returns the rules as iptables.get_rules does: by table, then by chain.
func (r *ruleset) describe() *value.Dict {
	tables := value.NewDict()
	for _, chain := range r.chains {
		rules := value.NewList()
		byComment := value.NewDict()
		for _, line := range chain.rules {
			rule := describeRule(splitListed(line))
			rules.Append(rule)
			if comments, found := value.AsItems(rule.Get("comment")); found {
				byComment.Set(comments[0], rule)
			}
		}
		packets, bytes, _ := strings.Cut(strings.Trim(chain.counters, "[]"), ":")
		if !tables.Has(chain.table) {
			tables.Set(chain.table, value.NewDict())
		}
		tables.Child(chain.table).Set(chain.name, value.NewDict("policy", chain.policy,
			"packet count", packets, "byte count", bytes, "rules", rules, "rules_comment", byComment))
	}
	return tables
}

// describeRule lists the values of each option, under its long name. A negated value begins with "!".
func describeRule(words []string) *value.Dict {
	longNames := map[string]string{
		"-p": "protocol", "-s": "source", "-d": "destination", "-j": "jump", "-g": "goto", "-i": "in-interface",
		"-o": "out-interface", "-f": "fragment", "-m": "match", "--sport": "source_port", "--dport": "destination_port",
		"--sports": "source-ports", "--dports": "destination-ports",
	}
	options := value.NewDict()
	for _, name := range strings.Fields("protocol source destination jump goto in-interface out-interface") {
		options.Set(name, value.NewList()) // these come first
	}
	startsOption := func(word string) bool { return word == "!" || strings.HasPrefix(word, "-") }
	for len(words) > 0 {
		var values []string
		if words[0] == "!" && len(words) > 1 {
			values, words = []string{"!"}, words[1:]
		}
		name := cmp.Or(longNames[words[0]], strings.TrimLeft(words[0], "-"))
		words = words[1:]
		count := slices.IndexFunc(words, startsOption)
		if count < 0 {
			count = len(words)
		}
		if name == "comment" {
			count = min(1, len(words))
		}
		values, words = append(values, words[:count]...), words[count:]
		if !options.Has(name) {
			options.Set(name, value.NewList())
		}
		options.Get(name).(*value.List).Append(strings.Join(values, " "))
	}
	for _, name := range options.Names() {
		if !value.Truth(options.Get(name)) {
			options.Delete(name)
		}
	}
	return options
}
