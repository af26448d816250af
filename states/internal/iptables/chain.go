package iptables

import (
	"fmt"
	"slices"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/firewall"
	"formula/states/internal/shared/utility"
)

// family is "ipv4" or "ipv6".
type family string

func familyNamed(name string) (family, error) {
	if name != "ipv4" && name != "ipv6" {
		return "", fmt.Errorf("The family must be ipv4 or ipv6, not '%s'", name)
	}
	return family(name), nil
}

// program returns iptables or ip6tables, or with a suffix such as "-save" its companion.
func (f family) program(suffix string) utility.Program {
	if f == "ipv6" {
		return utility.Named("ip6tables" + suffix)
	}
	return utility.Named("iptables" + suffix)
}

// chain names a chain, or with an empty name a whole table.
type chain struct {
	family      family
	table, name string
}

func chainNamed(familyName, table, name string) (chain, error) {
	family, err := familyNamed(familyName)
	return chain{family, table, name}, err
}

// arguments are those of a command such as -A on the chain. --wait makes it wait for another program's lock.
func (c chain) arguments(command string, words ...string) []string {
	arguments := []string{"--wait", "-t", c.table, command}
	if c.name != "" {
		arguments = append(arguments, c.name)
	}
	return append(arguments, words...)
}

func (c chain) change(env *states.Env, w host.Writer, command string, words ...string) error {
	_, err := c.family.program("").Do(env, w, c.arguments(command, words...)...)
	return err
}

// listed returns the chain as it is now. It is empty, and has no policy, if iptables-save does not list it.
func (c chain) listed(env *states.Env) (*listedChain, error) {
	ruleset, err := c.family.ruleset(env)
	if err != nil {
		return nil, err
	}
	if found := ruleset.find(c.table, c.name); found != nil {
		return found, nil
	}
	return &listedChain{}, nil
}

func (c chain) exists(env *states.Env) (bool, error) {
	listed, err := c.listed(env)
	return err == nil && (listed.policy != "" || isBuiltIn(c.table, c.name)), err
}

func (c chain) String() string {
	return fmt.Sprintf("%s %s %s", c.family.program("").Name, c.table, c.name)
}

// declare returns a state about the chain, with more arguments as pairs.
func (c chain) declare(function string, pairs ...any) states.Declaration {
	args := value.NewDict("name", c.name, "table", c.table, "family", string(c.family))
	args.Update(value.NewDict(pairs...))
	return states.Declaration{State: "iptables." + function, Args: args}
}

// created is the reversal of making the chain. Undo leaves a chain that has since gained other rules.
func (c chain) created() states.Reversal {
	return states.Reversal{
		Subject: "chain " + c.String(),
		Before:  c.declare("chain_absent", "flush", false),
		After:   c.declare("chain_present"),
	}
}

// added is the reversal of putting a rule at a position.
func (c chain) added(words []string, position int) states.Reversal {
	return states.Reversal{
		Subject: "rule " + c.String() + ": " + specOf(words).text,
		Before:  c.declare("delete", "chain", c.name, "rule", value.ListOf(words)),
		After:   c.declare("insert", "chain", c.name, "rule", value.ListOf(words), "position", position),
	}
}

// removed returns the reversals of going from one list of rules to another that lacks some of them.
// Undo goes through them backwards, and so puts the rules back from the top down. Of equal rules it brings back one.
func (c chain) removed(before, after []string) (reversals []states.Reversal) {
	present := map[string]bool{}
	for _, rule := range after {
		present[rule] = true
	}
	position := 0
	for _, rule := range before {
		switch {
		case len(after) > 0 && after[0] == rule:
			after = after[1:]
			position++
		case !present[rule]:
			present[rule] = true
			position++
			reversals = append(reversals, firewall.Inverse(c.added(splitListed(rule), position)))
		}
	}
	slices.Reverse(reversals)
	return reversals
}
