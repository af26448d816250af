package jinja

import (
	"formula/jinja/diag"
	"formula/jinja/internal/parser"
	"formula/jinja/value"
)

// inheritance is the state that a running template shares with those that it extends.
type inheritance struct {
	blocks map[string][]*block // the child's definition first
	parent *Template           // to run when the current top level ends
	top    *frame              // the current top level
}

// block is one definition of a {% block %}.
type block struct {
	template *Template
	function *function
	body     body
	required bool
}

// execute runs a template and its parents. It returns the frames of their top levels.
func (r *render) execute(t *Template, context *layer) (tops []*frame) {
	if r.Entering != nil {
		done := r.Entering(t.file, func() diag.Position { return r.current.position() })
		defer done()
	}
	muted := r.out.muted
	chain := &inheritance{parent: t}
	for chain.parent != nil {
		t = chain.parent
		chain.parent = nil
		r.out.muted = false
		if chain.top != nil {
			context = chain.top.topLevel()
		}
		chain.top = r.enter(&surroundings{template: t, context: context, inheritance: chain}, t.top.function, nil)
		tops = append(tops, chain.top)
		_ = chain.top.run(t.tree) // No jump leaves a template.
	}
	// Leave all the top levels at once.
	r.current = tops[0].caller
	r.depth -= len(tops)
	r.out.muted = muted
	return tops
}

// topLevel is the context that a top-level frame gives its blocks and its parent.
func (f *frame) topLevel() *layer { return f.template.top.visible(f, f.template.top.function) }

func (c *compiler) extends(node *parser.Extends) func(f *frame) {
	if c.scope != c.template.top {
		c.fail("extends is allowed only at the top level of a template")
	}
	name := c.expression(node.Template)
	return func(f *frame) {
		if f.inheritance.parent != nil {
			fail("the template extends more than one other")
		}
		f.inheritance.parent = must(f.find(name(f))).template
		f.out.muted = true
	}
}

// block compiles the place where a block is shown. Its definition is hoisted to the start of the template.
func (c *compiler) block(node *parser.Block) func(f *frame) {
	if c.blocks[node.Name] {
		c.fail("the block '%s' is defined twice", node.Name)
	}
	c.blocks[node.Name] = true
	c.hoisted = append(c.hoisted, func() {
		c.blockStatement(func() statement { return c.defineBlock(node) })
	})
	here := c.scope
	return func(f *frame) {
		if f.out.muted {
			return
		}
		definitions := f.inheritance.blocks[node.Name]
		context := f.blockContext()
		if definitions[0].required {
			fail("the required block '%s' is not defined", node.Name)
		}
		if node.Scoped {
			context = here.visible(f, here.function)
		}
		f.runBlock(definitions, context)
	}
}

func (c *compiler) defineBlock(node *parser.Block) statement {
	function := c.inScope(&scope{function: &function{}}, func() { c.body(node.Body) }).function
	return func(f *frame, bodies []body) jump {
		if f.inheritance.blocks == nil {
			f.inheritance.blocks = map[string][]*block{}
		}
		definition := &block{template: f.template, function: function, body: bodies[0], required: node.Required}
		f.inheritance.blocks[node.Name] = append(f.inheritance.blocks[node.Name], definition)
		return nil
	}
}

// blockContext is what a block shown from this frame can see.
func (f *frame) blockContext() *layer {
	if top := f.inheritance.top; f.surroundings == top.surroundings {
		return top.topLevel()
	}
	return f.context
}

// runBlock runs the first of a block's definitions. The others are what super() reaches.
func (f *frame) runBlock(definitions []*block, context *layer) {
	b := definitions[0]
	env := &surroundings{template: b.template, context: context, inheritance: f.inheritance, super: definitions[1:]}
	inner := f.enter(env, b.function, nil)
	_ = inner.run(b.body) // No jump leaves a function.
	inner.leave()
}

// blockReference is super, or self.name: a block that renders when it is called.
type blockReference struct {
	frame       *frame
	definitions []*block
}

func (f *frame) referTo(definitions []*block) any {
	if len(definitions) == 0 {
		return f.Undefined("there is no such block in this template or its parents")
	}
	return &blockReference{f, definitions}
}

func (f *frame) superBlock() any { return f.referTo(f.super) }

func (b *blockReference) Call(value.Args) (any, error) {
	f := b.frame
	output := f.capture(func() { f.runBlock(b.definitions, f.blockContext()) })
	return f.asValue(output), nil
}

func (b *blockReference) Attr(name string) (any, bool) {
	return b.frame.referTo(b.definitions[1:]), name == "super"
}

// blockIndex is the variable self.
type blockIndex struct{ frame *frame }

func (b blockIndex) Attr(name string) (any, bool) {
	return b.frame.referTo(b.frame.inheritance.blocks[name]), true
}
