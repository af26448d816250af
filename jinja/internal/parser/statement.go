package parser

import (
	"slices"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/internal/lexer"
)

// tagNames are suggested in place of a misspelled tag.
const tagNames = "if for set do macro call filter with autoescape block extends include import from " +
	"print break continue raw import_yaml import_json import_text load_yaml load_json load_text profile"

// statement reads from a tag's name to just before the end of its last tag.
// Ends are the tags that could close the open block.
func (p *parser) statement(ends []string) any {
	line := p.token.Line
	tag := p.expectKind(lexer.Name, "the name of a tag")
	switch tag {
	case "if":
		return p.ifBlock(line)
	case "for":
		return p.forBlock()
	case "set":
		return p.set()
	case "do":
		return &Do{p.tuple(p.expression)}
	case "print":
		return p.print()
	case "break", "continue":
		return &Jump{Break: tag == "break"}
	case "macro":
		name := p.variable()
		parameters := p.parameters()
		return &Macro{Name: name, Parameters: parameters, Body: p.bodyUntil("endmacro")}
	case "call":
		return p.callBlock()
	case "filter":
		filters := p.filters(p.filter(&Captured{}))
		return &Capture{Filters: filters, Body: p.bodyUntil("endfilter")}
	case "with":
		return p.with()
	case "autoescape":
		return &Autoescape{p.expression(), p.bodyUntil("endautoescape")}
	case "block":
		return p.block()
	case "extends":
		return &Extends{p.expression()}
	case "include":
		node := &Include{Template: p.expression()}
		node.IgnoreMissing = p.skipPair("ignore", "missing")
		node.WithContext = p.context(true)
		return node
	case "import", "import_yaml", "import_json", "import_text":
		_, format, _ := strings.Cut(tag, "_")
		template := p.expression()
		p.expect("as")
		return &Import{Template: template, Format: format, Target: p.variable(), WithContext: p.context(false)}
	case "from":
		return p.fromImport()
	case "load_yaml", "load_json", "load_text":
		p.expect("as")
		return &Load{p.targets(), strings.TrimPrefix(tag, "load_"), p.bodyUntil("endload")}
	case "profile":
		p.expect("as")
		return &Profile{p.expression(), p.bodyUntil("endprofile")}
	default:
		hint := diag.DidYouMean(tag, slices.Concat(ends, strings.Fields(tagNames)))
		if len(ends) > 0 && (hint == "" || strings.HasPrefix(tag, "end")) {
			hint = "; the open block ends with " + alternatives(ends)
		}
		lexer.Fail(line, "unknown or misplaced tag '%s'%s", tag, hint)
		return nil
	}
}

func (p *parser) ifBlock(line int) *If {
	node := &If{}
	for {
		test := p.tuple(p.or)
		body, end := p.body("elif", "else", "endif")
		node.Branches = append(node.Branches, Branch{test, body, line})
		line = end.Line
		if end.Text == "else" {
			node.Branches = append(node.Branches, Branch{nil, p.bodyUntil("endif"), line})
		}
		if end.Text != "elif" {
			return node
		}
	}
}

func (p *parser) forBlock() *For {
	node := &For{Target: p.targets()}
	p.expect("in")
	node.Items = p.tuple(p.or)
	if p.skip("if") {
		node.Test = p.expression()
	}
	node.Recursive = p.skip("recursive")
	body, end := p.body("else", "endfor")
	node.Body = body
	if end.Text == "else" {
		node.Else = p.bodyUntil("endfor")
	}
	return node
}

// variable reads a name that can be assigned.
func (p *parser) variable() string {
	if _, ok := word(p.token).(*Name); !ok {
		p.fail("cannot assign to '%s'", p.token.Text)
	}
	return p.name()
}

func (p *parser) targets() Expr { return p.tuple(p.target) }

func (p *parser) target() Expr {
	line := p.token.Line
	if p.skip("(") {
		p.enter()
		defer p.leave()
		targets := p.targets()
		p.expect(")")
		return targets
	}
	name := &Name{p.variable(), line}
	if p.skip(".") {
		return &Attr{name, p.name(), line}
	}
	return name
}

func (p *parser) set() any {
	target := p.targets()
	if p.skip("=") {
		return &Set{target, p.tuple(p.expression)}
	}
	return &Capture{target, p.filters(&Captured{}), p.bodyUntil("endset")}
}

func (p *parser) filters(subject Expr) Expr {
	for p.skip("|") {
		subject = p.filter(subject)
	}
	return subject
}

func (p *parser) print() *Print {
	concat := &Concat{}
	for more := p.token.Kind != lexer.BlockEnd; more; more = p.skip(",") {
		concat.Parts = append(concat.Parts, p.expression())
	}
	return &Print{concat}
}

func (p *parser) parameters() (parameters []Binding) {
	p.expect("(")
	p.commaSeparated(")", func() {
		parameter := Binding{Name: p.variable()}
		if p.skip("=") {
			parameter.Value = p.expression()
		} else if len(parameters) > 0 && parameters[len(parameters)-1].Value != nil {
			p.fail("the parameter '%s' has no default, and follows one that has", parameter.Name)
		}
		parameters = append(parameters, parameter)
	})
	return parameters
}

func (p *parser) callBlock() *CallBlock {
	caller := &Macro{Name: "caller"}
	if p.at("(") {
		caller.Parameters = p.parameters()
	}
	call, ok := p.expression().(*Call)
	if !ok {
		p.fail("a call block must call a macro")
	}
	caller.Body = p.bodyUntil("endcall")
	return &CallBlock{call, caller}
}

func (p *parser) with() *With {
	node := &With{}
	for more := p.token.Kind != lexer.BlockEnd; more; more = p.skip(",") {
		target := p.targets()
		p.expect("=")
		node.Assignments = append(node.Assignments, Set{target, p.expression()})
	}
	node.Body = p.bodyUntil("endwith")
	return node
}

func (p *parser) block() *Block {
	node := &Block{Name: p.name()}
	node.Scoped = p.skip("scoped")
	node.Required = p.skip("required")
	node.Body = p.bodyUntil("endblock")
	for _, statement := range node.Body {
		if text, ok := statement.Node.(*Text); node.Required && (!ok || strings.TrimSpace(text.Text) != "") {
			p.fail("a required block may hold only comments and white space")
		}
	}
	p.skip(node.Name)
	return node
}

// context reads "with context" or "without context", and gives the default if neither is there.
func (p *parser) context(byDefault bool) bool {
	switch {
	case p.skipPair("with", "context"):
		return true
	case p.skipPair("without", "context"):
		return false
	}
	return byDefault
}

func (p *parser) atContext() bool {
	return p.atAny("with", "without") && isWord(p.next, "context")
}

func (p *parser) fromImport() *Import {
	node := &Import{Template: p.expression()}
	p.expect("import")
	for more := true; more && !p.atContext(); more = p.skip(",") {
		name := p.variable()
		if name[0] == '_' {
			p.fail("'%s' starts with an underscore, so it cannot be imported", name)
		}
		alias := Alias{name, name}
		if p.skip("as") {
			alias.Target = p.variable()
		}
		node.Names = append(node.Names, alias)
	}
	node.WithContext = p.context(false)
	return node
}
