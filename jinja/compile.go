package jinja

import (
	"strconv"

	"formula/jinja/internal/lexer"
	"formula/jinja/internal/parser"
	"formula/jinja/value"
)

// compiler turns a syntax tree into a template's table of statements, and the skeleton that pongo2 reads.
type compiler struct {
	template  *Template
	skeleton  skeleton
	steps     []step // not yet in the table
	scope     *scope
	variables []*variable
	blocks    map[string]bool
	hoisted   []func()       // compile the {% block %} definitions, which run before the rest of the template
	implicit  map[string]int // how often caller, varargs and kwargs were read
	line      int
	depth     int // of the expression being compiled
}

// step is a statement with no body. Neighbouring ones share an entry in the table.
type step struct {
	run  func(f *frame)
	line int
}

// compile fills in t from its parsed statements.
func compile(t *Template, statements parser.Body) (err error) {
	defer value.Catch(&err)
	t.top = &scope{function: &function{}}
	c := &compiler{template: t, scope: t.top, blocks: map[string]bool{}, implicit: map[string]int{}}
	c.skeleton.tag(rootTag, "")
	c.blockStatement(func() statement {
		c.body(statements)
		c.nextBody()
		for i := 0; i < len(c.hoisted); i++ { // a nested block makes the list longer
			c.hoisted[i]()
		}
		return func(f *frame, bodies []body) jump {
			_ = f.run(bodies[1]) // Defining blocks never jumps.
			return f.run(bodies[0])
		}
	})
	c.skeleton.tag(endTag, "")
	for _, v := range c.variables {
		v.resolve()
	}
	t.tree, err = c.skeleton.build()
	return err
}

func (c *compiler) fail(format string, args ...any) { lexer.Fail(c.line, format, args...) }

// add puts a statement in the table, and a tag that points to it in the skeleton.
func (c *compiler) add(tag string, s statement) (index int) {
	index = len(c.template.statements)
	c.template.statements = append(c.template.statements, s)
	c.skeleton.tag(tag, strconv.Itoa(index))
	return index
}

// step queues a statement that has no body.
func (c *compiler) step(run func(f *frame)) { c.steps = append(c.steps, step{run, c.line}) }

// flush adds the queued steps to the table, as one statement.
func (c *compiler) flush() {
	steps := c.steps
	if len(steps) == 0 {
		return
	}
	c.steps = nil
	c.add(leafTag, func(f *frame, _ []body) jump {
		for _, s := range steps {
			f.line = s.line
			s.run(f)
		}
		return nil
	})
}

// blockStatement adds a statement that has bodies. The callback compiles them, and calls nextBody between each two.
func (c *compiler) blockStatement(compile func() statement) {
	c.flush()
	index := c.add(blockTag, nil)
	compiled := compile()
	c.template.statements[index] = compiled
	c.flush()
	c.skeleton.tag(endTag, "")
}

func (c *compiler) nextBody() {
	c.flush()
	c.skeleton.tag(nextTag, "")
}

func (c *compiler) body(statements parser.Body) {
	line := c.line
	for _, s := range statements {
		c.line = s.Line
		if run := c.simpleStatement(s.Node); run != nil {
			c.step(run)
		} else if node, ok := s.Node.(*parser.Jump); ok {
			c.jump(node)
		} else {
			c.blockStatement(func() statement { return c.compoundStatement(s.Node) })
		}
	}
	c.line = line
}

// simpleStatement compiles a statement that has no body. It gives nil for any other.
func (c *compiler) simpleStatement(node any) func(f *frame) {
	switch node := node.(type) {
	case *parser.Text:
		text := node.Text
		from := mark{template: c.template, line: c.line, literal: true}
		return func(f *frame) {
			if !f.out.muted {
				f.out.write(text, from)
			}
		}
	case *parser.Print:
		printed := c.expression(node.Value)
		return func(f *frame) {
			if !f.out.muted {
				f.captured = nil
				f.print(printed(f))
			}
		}
	case *parser.Do:
		done := c.expression(node.Value)
		return func(f *frame) { done(f) }
	case *parser.Set:
		assigned := c.expression(node.Value)
		assign := c.target(node.Target)
		return func(f *frame) { assign(f, assigned(f)) }
	case *parser.Extends:
		return c.extends(node)
	case *parser.Include:
		return c.include(node)
	case *parser.Import:
		return c.importStatement(node)
	case *parser.Block:
		return c.block(node)
	}
	return nil
}

func (c *compiler) compoundStatement(node any) statement {
	switch node := node.(type) {
	case *parser.If:
		return c.ifStatement(node)
	case *parser.For:
		return c.forStatement(node)
	case *parser.With:
		return c.with(node)
	case *parser.Capture:
		return c.captureStatement(node)
	case *parser.Autoescape:
		return c.autoescape(node)
	case *parser.Macro:
		return c.macroStatement(node)
	case *parser.CallBlock:
		return c.callBlock(node)
	case *parser.Load:
		return c.load(node)
	}
	return c.profile(node.(*parser.Profile))
}
