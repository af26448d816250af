package match

import (
	"strings"

	"formula/jinja/pyre"
	"formula/jinja/value"
)

// Expression is a compound target that picks hosts to change. Unlike in a top file, a mistake in it is an error,
// and it can be evaluated while some facts about a host are still unknown.
type Expression struct {
	// Terms are all of its terms, those of its nodegroups included.
	Terms []Term
	words []string
	terms map[string]Term // by word
}

// Parse reads a compound expression. A nodegroup counts as one operand, so "not N@group" negates all of it.
func Parse(text string, nodegroups *value.Dict) (expression *Expression, err error) {
	defer value.Catch(&err)
	reader := Subject{Nodegroups: nodegroups, strict: true}
	expression = &Expression{terms: map[string]Term{}}
	for word := range strings.FieldsSeq(text) {
		if _, isGroup := groupNamed(word); isGroup {
			expression.words = append(expression.words, "(")
			expression.words = append(expression.words, reader.withNodegroups([]string{word})...)
			word = ")"
		}
		expression.words = append(expression.words, word)
	}
	p := parser{words: expression.words, term: func(word string, _ bool) (bool, error) {
		term, err := parseTerm(word)
		if err == nil {
			err = term.check(reader)
		}
		expression.terms[word] = term
		expression.Terms = append(expression.Terms, term)
		return false, err
	}}
	p.or()
	if p.malformed || len(p.words) > 0 {
		reader.malformed(text, syntaxError)
	}
	return expression, nil
}

// Single makes an expression of one term, whose pattern may hold spaces.
func Single(term Term) (*Expression, error) {
	expression := &Expression{Terms: []Term{term}, words: []string{"term"}, terms: map[string]Term{"term": term}}
	return expression, term.check(Subject{strict: true})
}

// check finds the mistakes that would make a term match nothing, and so make its negation match every host.
func (t Term) check(reader Subject) (err error) {
	defer value.Catch(&err)
	switch t.Kind {
	case "glob":
		if strings.ContainsAny(t.Pattern, "()") { // it would be taken for a part of an ID
			reader.malformed(t.Pattern, syntaxError)
		}
	case "grain", "grain_pcre", "pillar", "pillar_pcre", "pillar_exact":
		_, pattern, found := strings.Cut(t.Pattern, t.delimiter())
		if !found {
			reader.malformed(t.Pattern, "it needs a key and a value, as in os:Debian")
		}
		if strings.HasSuffix(t.Kind, "_pcre") {
			if _, err := pyre.Compile(pattern, 0); err != nil {
				return err
			}
		}
	}
	_, err = t.Matches(reader)
	return err
}

func (t Term) delimiter() string {
	if t.Delimiter == "" {
		return ":"
	}
	return t.Delimiter
}

// Key is the top-level grain or pillar key that the term reads.
func (t Term) Key() string {
	key, _, _ := strings.Cut(t.Pattern, t.delimiter())
	return key
}

// Evaluate says whether a host matches. test answers for each term, or says that it does not know.
// The result is decided only if the unknown terms cannot change it.
func (e *Expression) Evaluate(test func(Term) (matched, known bool, err error)) (matched, decided bool, err error) {
	defer value.Catch(&err)
	// Evaluate twice: with every unknown term going against a match, and with every one going for it.
	assuming := func(optimistic bool) bool {
		p := parser{words: e.words, term: func(word string, negated bool) (bool, error) {
			matched, known, err := test(e.terms[word])
			if !known {
				matched = optimistic != negated
			}
			return matched, err
		}}
		return p.or()
	}
	atWorst := assuming(false)
	atBest := assuming(true)
	return atWorst, atWorst == atBest, nil
}
