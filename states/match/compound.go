package match

import (
	"fmt"
	"strings"

	"formula/jinja/value"
)

func isOperator(word string) bool {
	return word == "and" || word == "or" || word == "not" || word == "(" || word == ")"
}

// term matches one word of a compound expression, such as web*, G@os:Debian or I%@key%value.
func (s Subject) term(word string) (bool, error) {
	prefix, pattern, _ := strings.Cut(word, "@")
	if prefix == "" || pattern == "" {
		return Target(s, "glob", word)
	}
	s.Delimiter = prefix[1:]
	kind := map[byte]string{
		'G': "grain", 'P': "grain_pcre", 'I': "pillar", 'J': "pillar_pcre", 'L': "list", 'S': "ipcidr", 'E': "pcre",
	}[prefix[0]]
	switch {
	case prefix == "R":
		return false, fmt.Errorf("the target '%s' needs a range server, which formula does not support", word)
	case kind == "", len(prefix) > 2, len(prefix) == 2 && !strings.Contains("GPIJ", prefix[:1]):
		return Target(s, "glob", word)
	}
	return Target(s, kind, pattern)
}

func (s Subject) compound(words []string, expression string) (bool, error) {
	p := parser{subject: s, words: s.withNodegroups(words)}
	matched := p.or()
	if p.malformed || len(p.words) > 0 {
		return s.malformed(expression, "an operator, operand or bracket is missing; brackets need spaces around them"), nil
	}
	return matched, nil
}

// parser evaluates a compound expression as it reads it. Errors of its terms abort.
type parser struct {
	subject   Subject
	words     []string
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
	return p.operand() != negated
}

func (p *parser) operand() bool {
	if p.take("(") {
		p.walk.Enter(0)
		defer p.walk.Leave()
		matched := !p.next(")") && p.or()
		p.malformed = !p.take(")") || p.malformed
		return matched
	}
	if len(p.words) == 0 || isOperator(p.words[0]) {
		p.malformed = true
		return false
	}
	matched, err := p.subject.term(p.words[0])
	if err != nil {
		value.Abort(err)
	}
	p.words = p.words[1:]
	return matched
}
