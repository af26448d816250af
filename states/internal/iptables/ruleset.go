package iptables

import (
	"slices"
	"strings"

	"formula/states"
	"formula/states/internal/shared/textfile"
)

// listedChain is a chain as iptables-save prints it.
type listedChain struct {
	table, name string
	policy      string // "-" unless the chain is built in
	counters    string
	rules       []string // without "-A CHAIN"
}

// ruleset is the output of iptables-save.
type ruleset struct {
	text   string
	chains []*listedChain
}

type rulesetFact struct{ family family }

// ruleset returns the running rules.
func (f family) ruleset(env *states.Env) (*ruleset, error) {
	return states.Fact(env.Run, rulesetFact{f}, func() (*ruleset, error) {
		text, err := f.program("-save").Output(env)
		return parseRuleset(text), err
	})
}

func parseRuleset(text string) *ruleset {
	parsed := &ruleset{text: text}
	table := ""
	byName := map[string]*listedChain{}
	for _, line := range textfile.Bodies(textfile.Decode(text).Text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") { // the counters of iptables-save -c
			_, line, _ = strings.Cut(line, "] ")
		}
		first, rest, _ := strings.Cut(line, " ")
		name, rest, _ := strings.Cut(rest, " ")
		switch {
		case strings.HasPrefix(first, "*"):
			table = first[1:]
			clear(byName)
		case strings.HasPrefix(first, ":"):
			chain := &listedChain{table: table, name: first[1:], policy: name, counters: rest}
			byName[chain.name] = chain
			parsed.chains = append(parsed.chains, chain)
		case first == "-A" && byName[name] != nil:
			byName[name].rules = append(byName[name].rules, rest)
		}
	}
	return parsed
}

// find returns nil if there is no such chain, or if its table has not been used yet.
func (r *ruleset) find(table, name string) *listedChain {
	for _, chain := range r.chains {
		if chain.table == table && chain.name == name {
			return chain
		}
	}
	return nil
}

// isBuiltIn says whether a table has the chain from the start, even while iptables-save does not list the table.
func isBuiltIn(table, chain string) bool {
	builtIn := map[string][]string{
		"filter":   {"INPUT", "FORWARD", "OUTPUT"},
		"security": {"INPUT", "FORWARD", "OUTPUT"},
		"nat":      {"PREROUTING", "INPUT", "OUTPUT", "POSTROUTING"},
		"mangle":   {"PREROUTING", "INPUT", "FORWARD", "OUTPUT", "POSTROUTING"},
		"raw":      {"PREROUTING", "OUTPUT"},
	}
	return slices.Contains(builtIn[table], chain)
}

// splitListed cuts a rule of iptables-save into words. Only double quotes count, and inside them a backslash.
func splitListed(rule string) []string {
	var words []string
	var word []byte
	quoted, started := false, false
	for i := 0; i < len(rule); i++ {
		switch c := rule[i]; {
		case c == '\\' && quoted && i+1 < len(rule):
			i++
			word = append(word, rule[i])
		case c == '"':
			quoted = !quoted
			started = true
		case c != ' ' || quoted:
			word = append(word, c)
			started = true
		case started:
			words = append(words, string(word))
			word, started = nil, false
		}
	}
	if started {
		words = append(words, string(word))
	}
	return words
}
