package erb

import (
	"errors"
	"regexp"
	"strings"
	"sync"
)

var errUnsupported = errors.New("unsupported Ruby")

// scope is what an expression can read. Its values are nil, booleans and strings, which stand for numbers too.
type scope struct {
	Surroundings
	variables map[string]any
}

var token = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:#\{[^}]*\}|[^"\\]|\\.)*"|\d+(?:\.\d+)?|@?\w+\??|\|\||&&|[=!]=|\S`)
})

// longestExpression bounds the parser's depth.
const longestExpression = 500

// parser evaluates as it reads, which is safe because no expression has an effect.
type parser struct {
	scope
	tokens []string
	failed bool
}

func (s scope) evaluate(code string) (any, error) {
	p := &parser{scope: s, tokens: token().FindAllString(code, -1)}
	if len(p.tokens) > longestExpression {
		return nil, errUnsupported
	}
	result := p.choice()
	if p.failed || len(p.tokens) > 0 {
		return nil, errUnsupported
	}
	return result, nil
}

func (p *parser) next() string {
	if len(p.tokens) == 0 {
		p.failed = true
		return ""
	}
	first := p.tokens[0]
	p.tokens = p.tokens[1:]
	return first
}

func (p *parser) accept(word string) bool {
	return len(p.tokens) > 0 && p.tokens[0] == word && p.next() == word
}

func (p *parser) expect(word string) { p.failed = !p.accept(word) || p.failed }

func pick(condition bool, ifTrue, ifFalse any) any {
	if condition {
		return ifTrue
	}
	return ifFalse
}

func (p *parser) choice() any {
	test := p.either()
	if !p.accept("?") {
		return test
	}
	ifTrue := p.choice()
	p.expect(":")
	return pick(truth(test), ifTrue, p.choice())
}

func (p *parser) either() any {
	left := p.both()
	for p.accept("||") || p.accept("or") {
		left = pick(truth(left), left, p.both())
	}
	return left
}

func (p *parser) both() any {
	left := p.comparison()
	for p.accept("&&") || p.accept("and") {
		left = pick(truth(left), p.comparison(), left)
	}
	return left
}

func (p *parser) comparison() any {
	left := p.operand()
	switch {
	case p.accept("=="):
		return left == p.operand()
	case p.accept("!="):
		return left != p.operand()
	}
	return left
}

func (p *parser) operand() any {
	if p.accept("!") || p.accept("not") {
		return !truth(p.operand())
	}
	result := p.atom()
	for p.accept(".") {
		switch p.next() {
		case "nil?":
			result = result == nil
		case "empty?":
			result = result == ""
		case "to_s":
			result = toText(result)
		case "downcase":
			result = strings.ToLower(toText(result))
		default:
			p.failed = true
		}
	}
	return result
}

func (p *parser) atom() any {
	word := p.next()
	switch {
	case word == "" || word == "nil":
		return nil
	case word == "true" || word == "false":
		return word == "true"
	case word == "ENV":
		return p.environment()
	case word == "File":
		p.expect(".")
		p.failed = !p.accept("exist?") && !p.accept("exists?") || p.failed
		p.expect("(")
		defer p.expect(")")
		return p.Exists(toText(p.choice()))
	case word == "(":
		defer p.expect(")")
		return p.choice()
	case word[0] >= '0' && word[0] <= '9':
		return word
	case len(word) > 1 && word[0] == '\'':
		return strings.NewReplacer(`\'`, `'`, `\\`, `\`).Replace(word[1 : len(word)-1])
	case len(word) > 1 && word[0] == '"':
		return p.interpolate(word[1 : len(word)-1])
	}
	known, ok := p.variables[word]
	p.failed = p.failed || !ok
	return known
}

func (p *parser) environment() any {
	if p.accept("[") {
		text, set := p.Lookup(toText(p.choice()))
		p.expect("]")
		return pick(set, text, nil)
	}
	p.expect(".")
	method := p.next()
	p.expect("(")
	defer p.expect(")")
	text, set := p.Lookup(toText(p.choice()))
	switch {
	case method == "key?" || method == "has_key?" || method == "include?":
		return set
	case method == "fetch" && p.accept(","):
		return pick(set, text, p.choice())
	}
	p.failed = p.failed || method != "fetch" || !set
	return text
}

func (p *parser) interpolate(quoted string) string {
	unescape := strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\n`, "\n", `\t`, "\t")
	var text strings.Builder
	for {
		literal, rest, found := strings.Cut(quoted, "#{")
		if text.WriteString(unescape.Replace(literal)); !found {
			return text.String()
		}
		code, rest, _ := strings.Cut(rest, "}")
		result, err := p.evaluate(code)
		p.failed = p.failed || err != nil
		text.WriteString(toText(result))
		quoted = rest
	}
}
