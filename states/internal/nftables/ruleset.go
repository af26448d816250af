package nftables

import (
	"fmt"
	"strings"

	"formula/states"
	"formula/states/internal/shared/textfile"
	"formula/states/internal/shared/utility"
)

var nft = utility.Program{Name: "nft"}

// block is a table or a chain as nft lists it.
type block struct {
	body   []string // the lines between its braces, from which it can be made again
	policy string   // of a base chain
	rules  []listedRule
}

type listedRule struct{ text, handle string }

// ruleset has every table and chain, in nft's order.
type ruleset struct {
	blocks map[place]*block
	order  []place
}

type rulesetFact struct{}

func readRuleset(env *states.Env) (*ruleset, error) {
	return states.Fact(env.Run, rulesetFact{}, func() (*ruleset, error) {
		listing, err := nft.Output(env, "--handle", "--stateless", "--numeric-priority", "list", "ruleset")
		return parseRuleset(listing), err
	})
}

// parseRuleset goes by indentation. The JSON listing would not do, as it has no rule's text.
func parseRuleset(listing string) *ruleset {
	parsed := &ruleset{blocks: map[place]*block{}}
	open := func(at place) *block {
		parsed.blocks[at] = &block{}
		parsed.order = append(parsed.order, at)
		return parsed.blocks[at]
	}
	var at place
	var table, chain *block
	for _, line := range textfile.Bodies(listing) {
		line, handle := cutHandle(line)
		words := strings.Fields(line)
		switch {
		case strings.HasPrefix(line, "table ") && len(words) > 2:
			at = place{family: words[1], table: words[2]}
			table = open(at)
			continue
		case line == "}" || table == nil || line == "":
			continue
		case strings.HasPrefix(line, "\tchain ") && len(words) > 1:
			chain = open(place{at.family, at.table, words[1]})
		case line == "\t}":
			chain = nil
		case chain != nil:
			chain.addLine(line, handle)
		}
		table.body = append(table.body, line)
	}
	return parsed
}

func cutHandle(line string) (rest, handle string) {
	const mark = " # handle "
	at := strings.LastIndex(line, mark)
	if at < 0 || strings.Contains(line[at:], `"`) {
		return line, ""
	}
	return line[:at], line[at+len(mark):]
}

func (b *block) addLine(line, handle string) {
	b.body = append(b.body, line)
	if _, policy, found := strings.Cut(line, "; policy "); found && handle == "" {
		b.policy, _, _ = strings.Cut(policy, ";")
	}
	if handle == "" || strings.HasPrefix(line, "\t\t\t") {
		return
	}
	text := strings.TrimSpace(line)
	if strings.HasPrefix(text, "}") { // the end of a rule that holds a chain: "jump { ... }"
		first := len(b.body) - 2
		for first > 0 && strings.HasPrefix(b.body[first], "\t\t\t") {
			first--
		}
		inner := strings.Join(b.body[first+1:len(b.body)-1], "; ")
		text = fmt.Sprintf("%s %s; %s", strings.TrimSpace(b.body[first]), strings.ReplaceAll(inner, "\t", ""), text)
	}
	b.rules = append(b.rules, listedRule{text, handle})
}

// declarations returns what a table's rules can name: its chains without hooks or rules, its sets without elements,
// and its other objects.
func (b *block) declarations() string {
	var kept []string
	inChain := false
	for _, line := range b.body {
		switch {
		case strings.HasPrefix(line, "\t\t"):
			isElements := strings.HasPrefix(line, "\t\telements ") || strings.HasPrefix(line, "\t\t\t")
			if !inChain && !isElements {
				kept = append(kept, line)
			}
		case strings.HasSuffix(line, "{") || line == "\t}":
			inChain = strings.HasPrefix(line, "\tchain ")
			kept = append(kept, line)
		}
	}
	return textfile.Join(kept...)
}
