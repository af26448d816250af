package nftables

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/firewall"
)

// families are in the order in which they are saved.
var families = []string{"ip", "ip6", "inet", "arp", "bridge", "netdev"}

// place names a chain or, with no chain, a table.
type place struct{ family, table, chain string }

// familyNamed turns Salt's name of a family into nft's.
func familyNamed(name string) (string, error) {
	switch {
	case name == "ipv4" || name == "ip4":
		return "ip", nil
	case name == "ipv6":
		return "ip6", nil
	case slices.Contains(families, name):
		return name, nil
	}
	return "", fmt.Errorf("'%s' is not a family of nftables", name)
}

func placeNamed(familyName, table, chain string) (place, error) {
	if table == "" {
		return place{}, fmt.Errorf("Table %s", isMissing)
	}
	for _, name := range []string{table, chain} {
		if !isName(name) {
			return place{}, fmt.Errorf("'%s' cannot be the name of a table or a chain", name)
		}
	}
	family, err := familyNamed(familyName)
	return place{family, table, chain}, err
}

// isName says whether nft would read text as one word. It has no quotes for the names of tables and chains.
func isName(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./", r)
	})
}

// String names the place as nft's commands do.
func (p place) String() string { return strings.TrimSpace(p.family + " " + p.table + " " + p.chain) }

// whole is the table of a chain.
func (p place) whole() place { return place{p.family, p.table, ""} }

func (p place) kind() string {
	if p.chain == "" {
		return "table"
	}
	return "chain"
}

// find returns nil if the table or chain does not exist.
func (p place) find(env *states.Env) (*block, error) {
	ruleset, err := readRuleset(env)
	if err != nil {
		return nil, err
	}
	return ruleset.blocks[p], nil
}

// change runs commands as one transaction: all of them, or none.
func change(env *states.Env, w host.Writer, commands ...string) error {
	_, err := nft.Fed(strings.Join(commands, "\n")+"\n").Do(env, w, "--file", "-")
	return err
}

// create makes the table or chain, with what goes between its braces.
func (p place) create(env *states.Env, w host.Writer, definition string) error {
	if p.chain == "" {
		return change(env, w, "table "+p.String()+" {", definition, "}")
	}
	if definition == "" {
		return change(env, w, "add chain "+p.String())
	}
	// The block below would also make a table that is missing.
	if table, err := p.whole().find(env); table == nil {
		return errorOr(err, "Table %s in family %s does not exist", p.table, p.family)
	}
	return change(env, w, "table "+p.family+" "+p.table+" {", "chain "+p.chain+" {", definition, "}", "}")
}

func (p place) remove(env *states.Env, w host.Writer) error {
	return change(env, w, "flush "+p.kind()+" "+p.String(), "delete "+p.kind()+" "+p.String())
}

func (p place) flush(env *states.Env, w host.Writer) error {
	return change(env, w, "flush "+p.kind()+" "+p.String())
}

func (p place) setPolicy(env *states.Env, w host.Writer, policy string) error {
	if policy != "accept" && policy != "drop" {
		return fmt.Errorf("the policy must be accept or drop, not '%s'", policy)
	}
	if chain, err := p.find(env); chain == nil || chain.policy == "" {
		return errorOr(err, "there is no base chain %s", p)
	}
	return change(env, w, fmt.Sprintf("add chain %s { policy %s; }", p, policy))
}

// errorOr returns err or, if that is nil, a new error.
func errorOr(err error, format string, args ...any) error {
	if err != nil {
		return err
	}
	return fmt.Errorf(format, args...)
}

// declare returns a state about the place, with more arguments as pairs.
func (p place) declare(function string, pairs ...any) states.Declaration {
	args := value.NewDict("name", p.table, "family", p.family)
	if p.chain != "" {
		args.Set("name", p.chain)
		args.Set("table", p.table)
	}
	args.Update(value.NewDict(pairs...))
	return states.Declaration{State: "nftables." + function, Args: args}
}

// created is the reversal of making a table or chain. Undo leaves one that was made empty, and has since been filled.
func (p place) created(definition string, wasEmpty bool) states.Reversal {
	return states.Reversal{
		Subject: "nftables " + p.kind() + " " + p.String(),
		Before:  p.declare(p.kind()+"_absent", "flush", !wasEmpty),
		After:   p.declare(p.kind()+"_present", "definition", definition),
	}
}

// added is the reversal of putting a rule at an index.
func (p place) added(text string, index int) states.Reversal {
	return states.Reversal{
		Subject: "rule nftables " + p.String() + ": " + text,
		Before:  p.declare("delete", "chain", p.chain, "rule", text),
		After:   p.declare("insert", "chain", p.chain, "rule", text, "index", index),
	}
}

// removed returns the reversals of taking some rules from a chain, in the order that undo needs.
func (p place) removed(all, gone []listedRule) (reversals []states.Reversal) {
	for index, rule := range slices.Backward(all) {
		if slices.Contains(gone, rule) {
			reversals = append(reversals, firewall.Inverse(p.added(rule.in(p).text, index)))
		}
	}
	return reversals
}
