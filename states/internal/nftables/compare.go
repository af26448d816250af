package nftables

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"formula/states"
	"formula/states/internal/shared/firewall"
)

// rule is a rule's text and its chain.
type rule struct {
	place place
	text  string
}

// compiled is the code that nft would send to the kernel for a rule, or why there is none.
type compiled struct {
	code      string
	complaint string
	listing   string // how nft would list it; only asked for a rule whose code is not in its chain
}

// compiler remembers the code of rules for the whole run, as it does not depend on what else has changed.
type compiler struct {
	sync.Mutex
	known map[rule]compiled
}

// copies returns the rules of the chain that are the same as this one.
func (r rule) copies(env *states.Env) ([]listedRule, error) {
	ruleset, err := readRuleset(env)
	if err != nil || ruleset.blocks[r.place] == nil {
		return nil, err
	}
	c := states.Kept[compiler](env.Run)
	c.Lock()
	defer c.Unlock()
	if c.known == nil {
		c.known = map[rule]compiled{}
	}
	if c.known[r].complaint != "" {
		delete(c.known, r) // the chain or set that it lacked may have been made since
	}
	if len(c.unknown(ruleset, []rule{r})) > 0 {
		wanted := append([]rule{r}, upcomingRules(env)...)
		if err := c.compile(env, ruleset, c.unknown(ruleset, wanted)); err != nil {
			return nil, err
		}
	}
	wanted := c.known[r]
	if strings.Contains(wanted.complaint, "syntax error") {
		return nil, errors.New(wanted.complaint)
	}
	var copies []listedRule
	for _, listed := range ruleset.blocks[r.place].rules {
		if listed.text == r.text || wanted.code != "" && c.known[listed.in(r.place)].code == wanted.code {
			copies = append(copies, listed)
		}
	}
	if copies == nil {
		copies = c.listedAlike(env, ruleset, r)
	}
	return copies, nil
}

var setOfOne = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{ ([^ ,;{}]+) \}`) })

// in returns a rule that compiles to the code of the listed one. A listed set of one element, such as { 10-30 }, was
// merged from several. Read back as it is, nft would make a plain comparison of it.
func (l listedRule) in(chain place) rule {
	return rule{chain, setOfOne().ReplaceAllString(l.text, "{ $1, $1 }")}
}

// upcomingRules returns the rules of the run's later states, so that one command compiles them all.
func upcomingRules(env *states.Env) (rules []rule) {
	for _, chunk := range firewall.Upcoming(env, "append", "insert", "delete") {
		if next, err := ruleOf(chunk); err == nil && next.text != "" { // a fault is reported when its state runs
			rules = append(rules, next)
		}
	}
	return rules
}

// unknown returns what must be compiled to look for the wanted rules: they, and the rules of their chains.
func (c *compiler) unknown(ruleset *ruleset, wanted []rule) (rules []rule) {
	seen := map[rule]bool{}
	add := func(r rule) {
		if _, known := c.known[r]; !known && !seen[r] {
			seen[r] = true
			rules = append(rules, r)
		}
	}
	seenChains := map[place]bool{}
	for _, r := range wanted {
		chain := ruleset.blocks[r.place]
		if chain == nil {
			continue
		}
		add(r)
		if !seenChains[r.place] {
			seenChains[r.place] = true
			for _, listed := range chain.rules {
				add(listed.in(r.place))
			}
		}
	}
	return rules
}

// marker is the comment of a rule that goes before and after each, to mark its code in an output whose layout is not
// promised.
const marker = "formulaMarker"

// trial is the place's copy in trialInput.
func (p place) trial() place { return place{p.family, "formula_trial_" + p.table, p.chain} }

// trialInput adds the rules to empty copies of their tables. Even a check uses up handles, and states count on those
// of the real tables.
func trialInput(ruleset *ruleset, rules []rule) string {
	var tables, commands strings.Builder
	declared := map[place]bool{}
	for _, r := range rules {
		trial := r.place.trial()
		if table := r.place.whole(); !declared[table] {
			declared[table] = true
			fmt.Fprintf(&tables, "table %s {\n%s}\n", trial.whole(), ruleset.blocks[table].declarations())
		}
		for _, text := range []string{"counter comment " + marker, r.text, "counter comment " + marker} {
			fmt.Fprintf(&commands, "add rule %s %s\n", trial, text)
		}
	}
	return tables.String() + commands.String()
}

// compile has nft check the rules, and print their code. One bad rule fails them all, so then it tries each half.
func (c *compiler) compile(env *states.Env, ruleset *ruleset, rules []rule) error {
	exit, err := nft.Fed(trialInput(ruleset, rules)).Ask(env, "--check", "--debug=netlink", "--file", "-")
	if err != nil {
		return err
	}
	pieces := strings.Split(exit.Stdout, marker)
	switch {
	case exit.Code == 0 && len(pieces) == 2*len(rules)+1:
		for i, r := range rules {
			c.known[r] = compiled{code: canonical(pieces[2*i+1])}
		}
	case len(rules) == 1:
		c.known[rules[0]] = compiled{complaint: "nft cannot compile the rule: " + strings.TrimSpace(exit.Stderr)}
	default:
		half := len(rules) / 2
		if err := c.compile(env, ruleset, rules[:half]); err != nil {
			return err
		}
		return c.compile(env, ruleset, rules[half:])
	}
	return nil
}

// canonical sorts the elements of each set in a rule's code, and drops the lines that give a set's size.
func canonical(code string) string {
	var lines, elements []string
	for line := range strings.FieldsFuncSeq(code, func(r rune) bool { return r == '\n' || r == '\t' }) {
		if strings.HasPrefix(line, "element ") {
			elements = append(elements, strings.TrimSpace(line))
			continue
		}
		slices.Sort(elements)
		lines = append(lines, slices.Compact(elements)...)
		elements = nil
		if strings.HasPrefix(line, "__") {
			line = "set"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
