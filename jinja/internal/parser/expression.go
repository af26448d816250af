package parser

import (
	"math/big"
	"strconv"
	"strings"

	"formula/jinja/internal/lexer"
	"formula/jinja/value"
)

// tuple reads one item, or several with commas between.
func (p *parser) tuple(item func() Expr) Expr {
	first := item()
	if !p.at(",") {
		return first
	}
	tuple := &Tuple{Items: []Expr{first}}
	for p.skip(",") && !p.at(")") && p.token.Kind != lexer.BlockEnd && p.token.Kind != lexer.PrintEnd {
		tuple.Items = append(tuple.Items, item())
	}
	return tuple
}

// expression reads any expression. The functions below each read one level of precedence, from the loosest:
// or, and, not, comparison, sum, concat, product, power, filtered, unary, primary.
func (p *parser) expression() Expr {
	p.enter()
	e := p.or()
	for p.skip("if") {
		conditional := &Conditional{Then: e, Test: p.or()}
		if p.skip("else") {
			conditional.Else = p.expression()
		}
		e = conditional
	}
	p.leave()
	return e
}

// chain reads operands joined by operators that group to the left.
func (p *parser) chain(operand func(*parser) Expr, operators ...string) Expr {
	e := operand(p)
	for p.atAny(operators...) {
		operator := p.advance().Text
		e = &Binary{Left: e, Operator: operator, Right: operand(p)}
	}
	return e
}

func (p *parser) or() Expr      { return p.chain((*parser).and, "or") }
func (p *parser) and() Expr     { return p.chain((*parser).not, "and") }
func (p *parser) sum() Expr     { return p.chain((*parser).concat, "+", "-") }
func (p *parser) product() Expr { return p.chain((*parser).power, "*", "/", "//", "%") }
func (p *parser) power() Expr   { return p.chain((*parser).filtered, "**") }

func (p *parser) not() Expr {
	if !p.skip("not") {
		return p.comparison()
	}
	p.enter()
	defer p.leave()
	return &Unary{"not", p.not()}
}

func (p *parser) comparator() string {
	if p.atAny("==", "!=", "in", "<", "<=", ">", ">=") {
		return p.advance().Text
	}
	if p.skipPair("not", "in") {
		return "not in"
	}
	return ""
}

func (p *parser) comparison() Expr {
	first := p.sum()
	operator := p.comparator()
	if operator == "" {
		return first
	}
	compare := &Compare{Operands: []Expr{first}}
	for ; operator != ""; operator = p.comparator() {
		compare.Operators = append(compare.Operators, operator)
		compare.Operands = append(compare.Operands, p.sum())
	}
	return compare
}

func (p *parser) concat() Expr {
	first := p.product()
	if !p.at("~") {
		return first
	}
	concat := &Concat{Parts: []Expr{first}}
	for p.skip("~") {
		concat.Parts = append(concat.Parts, p.product())
	}
	return concat
}

func (p *parser) filtered() Expr {
	e := p.unary()
	for {
		switch {
		case p.skip("|"):
			e = p.filter(e)
		case p.skip("is"):
			e = p.test(e)
		case p.at("("):
			e = p.call(e)
		default:
			return e
		}
	}
}

func (p *parser) unary() Expr {
	if !p.at("-") && !p.at("+") {
		return p.postfix(p.primary())
	}
	p.enter()
	defer p.leave()
	operator := p.advance().Text
	return &Unary{operator, p.unary()}
}

func (p *parser) primary() Expr {
	switch p.token.Kind {
	case lexer.Name:
		return word(p.advance())
	case lexer.String:
		if p.next.Kind != lexer.String {
			return &Const{p.advance().Text}
		}
		var text strings.Builder
		for p.token.Kind == lexer.String {
			text.WriteString(p.advance().Text)
		}
		return &Const{text.String()}
	case lexer.Integer:
		return p.integer()
	case lexer.Float:
		digits := strings.ReplaceAll(p.advance().Text, "_", "")
		f, _ := strconv.ParseFloat(digits, 64) // out of range gives an infinity, as in Python
		return &Const{f}
	}
	return p.bracketed()
}

func word(token lexer.Token) Expr {
	switch token.Text {
	case "true", "True":
		return &Const{true}
	case "false", "False":
		return &Const{false}
	case "none", "None":
		return &Const{nil}
	}
	return &Name{token.Text, token.Line}
}

// maxDigits is Python's limit on the digits of an integer.
const maxDigits = 4300

func (p *parser) integer() Expr {
	if len(p.token.Text) > maxDigits {
		p.fail("the number has more than %d digits", maxDigits)
	}
	n, _ := new(big.Int).SetString(p.advance().Text, 0)
	return &Const{value.Integer(n)}
}

func (p *parser) bracketed() Expr {
	switch {
	case p.skipPair("(", ")"):
		return &Tuple{}
	case p.skip("("):
		e := p.tuple(p.expression)
		p.expect(")")
		return e
	case p.skip("["):
		list := &List{}
		p.commaSeparated("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case p.skip("{"):
		dict := &Dict{}
		p.commaSeparated("}", func() {
			line := p.token.Line
			key := p.expression()
			p.expect(":")
			dict.Pairs = append(dict.Pairs, Pair{key, p.expression(), line})
		})
		return dict
	}
	p.unexpected("an expression")
	return nil
}

// postfix reads the attributes, subscripts and calls that follow e.
func (p *parser) postfix(e Expr) Expr {
	for {
		line := p.token.Line
		switch {
		case p.at(".") && p.next.Kind == lexer.Integer:
			p.advance()
			e = &Item{e, p.integer(), line}
		case p.skip("."):
			e = &Attr{e, p.name(), line}
		case p.skip("["):
			e = p.subscript(e, line)
			p.expect("]")
		case p.at("("):
			e = p.call(e)
		default:
			return e
		}
	}
}

func (p *parser) subscript(owner Expr, line int) Expr {
	if p.at("]") {
		return &Item{owner, &Tuple{}, line}
	}
	bound := func() Expr {
		if p.at(":") || p.at("]") {
			return &Const{nil}
		}
		return p.expression()
	}
	start := p.tuple(bound)
	if !p.skip(":") {
		return &Item{owner, start, line}
	}
	slice := &Slice{Owner: owner, Start: start, Stop: bound()}
	p.skip(":")
	slice.Step = bound()
	return slice
}

func (p *parser) call(callee Expr) *Call {
	line := p.token.Line
	return &Call{callee, p.arguments(), line}
}

// arguments reads a bracketed list, if there is one.
func (p *parser) arguments() (args Args) {
	if !p.skip("(") {
		return args
	}
	p.commaSeparated(")", func() {
		switch {
		case args.Extra != nil:
			p.fail("no argument may follow **")
		case args.Rest == nil && p.skip("*"):
			args.Rest = p.expression()
		case p.skip("**"):
			args.Extra = p.expression()
		case p.token.Kind == lexer.Name && isWord(p.next, "="):
			name := p.name()
			p.advance()
			args.Keywords = append(args.Keywords, Binding{name, p.expression()})
		case args.Rest != nil || args.Keywords != nil:
			p.fail("a positional argument follows a keyword argument or *")
		default:
			args.Positional = append(args.Positional, p.expression())
		}
	})
	return args
}

func (p *parser) filter(subject Expr) *Filter {
	line := p.token.Line
	name := p.name()
	args := p.arguments()
	return &Filter{Subject: subject, Name: name, Args: args, Line: line}
}

func (p *parser) test(subject Expr) Expr {
	negated := p.skip("not")
	bracketed := isWord(p.next, "(")
	test := p.filter(subject)
	test.IsTest = true
	if !bracketed && p.atBareArgument() {
		test.Args.Positional = []Expr{p.postfix(p.primary())}
	}
	if negated {
		return &Unary{"not", test}
	}
	return test
}

// atBareArgument says whether a test's argument follows with no brackets, as in "n is divisibleby 3".
func (p *parser) atBareArgument() bool {
	switch p.token.Kind {
	case lexer.String, lexer.Integer, lexer.Float:
		return true
	case lexer.Name:
		if p.at("is") {
			p.fail("tests cannot be chained with 'is'")
		}
		return !p.atAny("else", "or", "and")
	}
	return p.atAny("[", "{")
}
