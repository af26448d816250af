package jinja

import (
	"formula/jinja/internal/globals"
	"formula/jinja/internal/parser"
	"formula/jinja/value"
)

// target stores a value in a variable, a namespace, or several of them.
type target func(f *frame, v any)

func (c *compiler) target(node parser.Expr) target {
	switch node := node.(type) {
	case *parser.Attr:
		owner := c.expression(node.Owner)
		return func(f *frame, v any) {
			namespace, ok := owner(f).(*globals.Namespace)
			if !ok {
				fail("cannot assign the attribute '%s' of what is not a namespace()", node.Name)
			}
			namespace.Set(node.Name, v)
		}
	case *parser.Tuple:
		return c.unpack(node)
	}
	name := node.(*parser.Name).Name
	if name == "loop" && c.scope.inLoop {
		c.fail("cannot assign to 'loop' inside a for loop")
	}
	return c.variable(name, true).store
}

func (c *compiler) unpack(node *parser.Tuple) target {
	targets := make([]target, len(node.Items))
	for i, item := range node.Items {
		targets[i] = c.target(item)
	}
	return func(f *frame, v any) {
		items := must(value.Iterate(v))
		if len(items) != len(targets) {
			fail("cannot unpack %d values into %d names", len(items), len(targets))
		}
		for i, assign := range targets {
			assign(f, items[i])
		}
	}
}

func (c *compiler) ifStatement(node *parser.If) statement {
	lines := make([]int, len(node.Branches))
	conditions := make([]expression, len(node.Branches))
	template := c.template
	first := len(template.branches)
	for i, branch := range node.Branches {
		template.branches = append(template.branches, Branch{Line: branch.Line, Arm: i})
	}
	c.scope.branches++
	for i, branch := range node.Branches {
		if i > 0 {
			c.nextBody()
		}
		c.line = branch.Line
		lines[i] = branch.Line
		if branch.Test != nil {
			conditions[i] = c.expression(branch.Test)
		}
		c.body(branch.Body)
	}
	c.scope.branches--
	return func(f *frame, bodies []body) jump {
		for i, condition := range conditions {
			f.line = lines[i]
			if condition == nil || truth(condition(f)) {
				if f.OnBranch != nil {
					f.OnBranch(template, first+i)
				}
				return f.run(bodies[i])
			}
		}
		return nil
	}
}

func (c *compiler) with(node *parser.With) statement {
	line := c.line
	values := make([]expression, len(node.Assignments))
	targets := make([]target, len(node.Assignments))
	for i, assignment := range node.Assignments {
		values[i] = c.expression(assignment.Value)
	}
	inner := c.within(func() {
		for i, assignment := range node.Assignments {
			targets[i] = c.target(assignment.Target)
		}
		c.body(node.Body)
	})
	return func(f *frame, bodies []body) jump {
		f.line = line
		inner.reset(f)
		for i, assign := range targets {
			assign(f, values[i](f))
		}
		return f.run(bodies[0])
	}
}

// captureStatement compiles a set block or a filter block, which both work on the text that their body prints.
func (c *compiler) captureStatement(node *parser.Capture) statement {
	line := c.line
	var filtered expression
	inner := c.within(func() {
		c.body(node.Body)
		filtered = c.expression(node.Filters)
	})
	var assign target
	if node.Target != nil {
		assign = c.target(node.Target)
	}
	return func(f *frame, bodies []body) (jumped jump) {
		inner.reset(f)
		output := f.capture(func() { jumped = f.run(bodies[0]) })
		f.blockText = f.asValue(output)
		f.line = line
		switch {
		case jumped != nil:
			// After a break or a continue, the text is dropped.
		case assign != nil:
			f.noteAssigned()
			assign(f, filtered(f))
		case !f.out.muted:
			f.print(value.Markup(value.Str(filtered(f))))
		}
		return jumped
	}
}

func (c *compiler) autoescape(node *parser.Autoescape) statement {
	line := c.line
	enabled := c.expression(node.Enabled)
	inner := c.within(func() { c.body(node.Body) })
	return func(f *frame, bodies []body) jump {
		saved := f.autoescape
		defer func() { f.autoescape = saved }()
		f.line = line
		f.autoescape = truth(enabled(f))
		inner.reset(f)
		return f.run(bodies[0])
	}
}

func (c *compiler) profile(node *parser.Profile) statement {
	line := c.line
	label := c.expression(node.Label)
	c.body(node.Body)
	return func(f *frame, bodies []body) jump {
		f.line = line
		label(f)
		return f.run(bodies[0])
	}
}
