// Package parser reads Jinja's grammar, with the tags that Salt adds, into a syntax tree.
package parser

import (
	"slices"
	"strings"

	"formula/jinja/internal/lexer"
	"formula/jinja/value"
)

// MaxNesting bounds how deep brackets and blocks may nest.
const MaxNesting = 200

type parser struct {
	lexer       *lexer.Lexer
	token, next lexer.Token
	depth       int
}

// Parse reads normalized source. An error is a *diag.Error with only its line set.
func Parse(source string, syntax lexer.Syntax) (body Body, err error) {
	defer value.Catch(&err)
	p := &parser{lexer: lexer.New(source, syntax)}
	// Fill both token and next.
	p.advance()
	p.advance()
	return p.statements(nil), nil
}

// advance returns the current token, and moves on to the next.
func (p *parser) advance() lexer.Token {
	taken := p.token
	p.token = p.next
	p.next = p.lexer.Next()
	return taken
}

func (p *parser) fail(format string, args ...any) { lexer.Fail(p.token.Line, format, args...) }

func (p *parser) unexpected(wanted string) {
	found := "'" + p.token.Text + "'"
	switch p.token.Kind {
	case lexer.EOF:
		found = "the end of the template"
	case lexer.String:
		found = "a string"
	case lexer.BlockEnd, lexer.PrintEnd:
		found = "the end of the tag"
	}
	p.fail("expected %s, and found %s", wanted, found)
}

func (p *parser) enter() {
	p.depth++
	if p.depth > MaxNesting {
		p.fail("the template is nested more than %d levels deep", MaxNesting)
	}
}

func (p *parser) leave() { p.depth-- }

func isWord(token lexer.Token, word string) bool {
	return token.Text == word && (token.Kind == lexer.Name || token.Kind == lexer.Operator)
}

// at says whether the token is that name or operator.
func (p *parser) at(word string) bool { return isWord(p.token, word) }

func (p *parser) atAny(words ...string) bool { return slices.ContainsFunc(words, p.at) }

// skip moves past word if it is the current token, and says whether it was.
func (p *parser) skip(word string) bool {
	found := p.at(word)
	if found {
		p.advance()
	}
	return found
}

// skipPair is skip for two tokens in a row. It takes both or neither.
func (p *parser) skipPair(first, second string) bool {
	return isWord(p.next, second) && p.skip(first) && p.skip(second)
}

func (p *parser) expect(word string) {
	if !p.skip(word) {
		p.unexpected("'" + word + "'")
	}
}

func (p *parser) expectKind(kind lexer.Kind, wanted string) string {
	if p.token.Kind != kind {
		p.unexpected(wanted)
	}
	return p.advance().Text
}

func (p *parser) name() string { return p.expectKind(lexer.Name, "a name") }

// commaSeparated reads items up to and including closing. A comma may follow the last.
func (p *parser) commaSeparated(closing string, item func()) {
	for !p.skip(closing) {
		item()
		if !p.skip(",") && !p.at(closing) {
			p.unexpected("',' or '" + closing + "'")
		}
	}
}

// statements reads up to the name of one of the ending tags, or to the end of the template.
func (p *parser) statements(ends []string) (body Body) {
	for p.token.Kind != lexer.EOF {
		token := p.advance()
		statement := Statement{Line: token.Line}
		switch {
		case token.Kind == lexer.Text:
			statement.Node = &Text{token.Text}
		case token.Kind == lexer.PrintBegin:
			statement.Node = &Print{p.tuple(p.expression)}
			p.expectKind(lexer.PrintEnd, "the end of the tag")
		case p.atAny(ends...):
			return body
		default:
			statement.Node = p.statement(ends)
			p.expectKind(lexer.BlockEnd, "the end of the tag")
		}
		body = append(body, statement)
	}
	return body
}

// body ends the opening tag, reads statements, and takes the name of the tag that ends them.
func (p *parser) body(ends ...string) (body Body, end lexer.Token) {
	p.enter()
	defer p.leave()
	line := p.token.Line
	p.skip(":")
	p.expectKind(lexer.BlockEnd, "the end of the tag")
	body = p.statements(ends)
	if p.token.Kind == lexer.EOF {
		lexer.Fail(line, "this block is not closed with %s", alternatives(ends))
	}
	return body, p.advance()
}

func (p *parser) bodyUntil(end string) Body {
	body, _ := p.body(end)
	return body
}

func alternatives(words []string) string { return "'" + strings.Join(words, "' or '") + "'" }
