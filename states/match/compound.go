package match

import (
	"fmt"
	"strings"

	"formula/jinja/value"
)

func isOperator(word string) bool {
	return word == "and" || word == "or" || word == "not" || word == "(" || word == ")"
}

// Term is one word of a compound expression, such as web*, G@os:Debian or I%@key%value.
type Term struct {
	Kind      string // as Target takes it
	Pattern   string
	Delimiter string
}

var termKinds = map[byte]string{
	'G': "grain", 'P': "grain_pcre", 'I': "pillar", 'J': "pillar_pcre", 'L': "list", 'S': "ipcidr", 'E': "pcre",
}

func parseTerm(word string) (Term, error) {
	glob := Term{Kind: "glob", Pattern: word}
	prefix, pattern, _ := strings.Cut(word, "@")
	if prefix == "" || pattern == "" {
		return glob, nil
	}
	kind := termKinds[prefix[0]]
	switch {
	case prefix == "R":
		return glob, fmt.Errorf("the target '%s' needs a range server, which formula does not support", word)
	case kind == "", len(prefix) > 2, len(prefix) == 2 && !strings.Contains("GPIJ", prefix[:1]):
		return glob, nil
	}
	return Term{Kind: kind, Pattern: pattern, Delimiter: prefix[1:]}, nil
}

// Matches says whether the subject fits the term.
func (t Term) Matches(s Subject) (bool, error) {
	s.Delimiter = t.Delimiter
	return Target(s, t.Kind, t.Pattern)
}

func (s Subject) term(word string) (bool, error) {
	term, err := parseTerm(word)
	if err != nil {
		return false, err
	}
	return term.Matches(s)
}

func (s Subject) compound(words []string, expression string) (bool, error) {
	term := func(word string, _ bool) (bool, error) { return s.term(word) }
	p := parser{words: s.withNodegroups(words), term: term}
	matched := p.or()
	if p.malformed || len(p.words) > 0 {
		return s.malformed(expression, syntaxError), nil
	}
	return matched, nil
}

const syntaxError = "an operator, operand or bracket is missing; brackets need spaces around them"

// parser evaluates a compound expression as it reads it. Errors of its terms abort.
type parser struct {
	words     []string
	term      func(word string, negated bool) (bool, error)
	negated   bool // under an odd number of nots
	malformed bool
	walk      value.Walk
}

func (p *parser) next(word string) bool { return len(p.words) > 0 && p.words[0] == word }

func (p *parser) take(word string) bool {
	if !p.next(word) {
		return false
	}
	p.words = p.words[1:]
	return true
}

func (p *parser) or() bool {
	matched := p.and()
	for p.take("or") {
		matched = p.and() || matched
	}
	return matched
}

// and reads "a not b" as "a and not b".
func (p *parser) and() bool {
	matched := p.negation()
	for p.take("and") || p.next("not") {
		matched = p.negation() && matched
	}
	return matched
}

func (p *parser) negation() bool {
	negated := p.take("not")
	outer := p.negated
	p.negated = outer != negated
	matched := p.operand()
	p.negated = outer
	return matched != negated
}

func (p *parser) operand() bool {
	if p.take("(") {
		p.walk.Enter(0)
		defer p.walk.Leave()
		matched := !p.next(")") && p.or()
		if !p.take(")") {
			p.malformed = true
		}
		return matched
	}
	if len(p.words) == 0 || isOperator(p.words[0]) {
		p.malformed = true
		return false
	}
	matched, err := p.term(p.words[0], p.negated)
	if err != nil {
		value.Abort(err)
	}
	p.words = p.words[1:]
	return matched
}
