package jinja

import (
	"formula/jinja/internal/ops"
	"formula/jinja/internal/parser"
	"formula/jinja/value"
)

// forLoop is a compiled for statement.
type forLoop struct {
	line                       int
	function                   *function // set if the loop is recursive
	bodyScope, elseScope       *scope
	assign, assignBeforeFilter target
	filter                     expression
	loopVariable               *variable
}

func (c *compiler) forStatement(node *parser.For) statement {
	code := &forLoop{line: c.line}
	items := c.expression(node.Items)
	if node.Recursive {
		code.function = c.withinFunction(func() { c.loopBodies(code, node) }).function
	} else {
		c.loopBodies(code, node)
	}
	return func(f *frame, bodies []body) jump {
		f.line = code.line
		return code.run(f, bodies, items(f), 0)
	}
}

func (c *compiler) loopBodies(code *forLoop, node *parser.For) {
	if node.Test != nil {
		c.within(func() {
			code.assignBeforeFilter = c.target(node.Target)
			code.filter = c.expression(node.Test)
		})
	}
	code.bodyScope = c.within(func() {
		c.scope.inLoop = true
		code.assign = c.target(node.Target)
		code.loopVariable = c.variable("loop", true)
		c.body(node.Body)
	})
	if node.Else != nil {
		c.nextBody()
		code.elseScope = c.within(func() { c.body(node.Else) })
	}
}

func (c *compiler) jump(node *parser.Jump) {
	if !c.scope.inLoop {
		c.fail("break and continue are allowed only inside a for loop")
	}
	to := continueLoop
	if node.Break {
		to = breakLoop
	}
	c.flush()
	c.add(leafTag, func(*frame, []body) jump { return to })
}

func (code *forLoop) run(f *frame, bodies []body, items any, depth int) jump {
	l := &loop{code: code, frame: f, bodies: bodies, depth: depth}
	switch items := items.(type) {
	case *value.List:
		l.source = items // A loop sees what its body appends to a list.
	case *value.Dict:
		l.dict = items
	case *ops.View:
		l.dict = items.Dict
		l.view = items
		l.source = &value.List{Items: items.Dict.Keys()}
	}
	if l.source == nil {
		l.source = &value.List{Items: must(value.Iterate(items))}
	}
	if code.function == nil {
		return code.iterate(l)
	}
	l.frame = f.enter(f.surroundings, code.function, f)
	jumped := code.iterate(l)
	l.frame.leave()
	return jumped
}

func (code *forLoop) iterate(l *loop) jump {
	f := l.frame
	finishedOnce := false
	for ; l.has(l.index); l.index++ {
		f.line = code.line
		f.step()
		code.bodyScope.reset(f)
		code.assign(f, l.item(l.index))
		code.loopVariable.store(f, l)
		jumped := f.run(l.bodies[0])
		if jumped == breakLoop {
			break
		}
		f.line = code.line
		if l.dict != nil && l.dict.Len() != len(l.source.Items) {
			fail("the dict changed size during the loop; loop over a copy, such as d.items()|list")
		}
		finishedOnce = finishedOnce || jumped == nil
	}
	// Jinja runs the else block unless a pass reached the end of the body.
	if finishedOnce || code.elseScope == nil {
		return nil
	}
	code.elseScope.reset(f)
	return f.run(l.bodies[1])
}
