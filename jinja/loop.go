package jinja

import (
	"errors"
	"fmt"
	"math"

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
		c.within(func() { code.assignBeforeFilter, code.filter = c.target(node.Target), c.expression(node.Test) })
	}
	code.bodyScope = c.within(func() {
		c.scope.inLoop = true
		code.assign, code.loopVariable = c.target(node.Target), c.variable("loop", true)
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
		l.dict, l.view, l.source = items.Dict, items, &value.List{Items: items.Dict.Keys()}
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

// loop is a running loop, and the variable of that name.
type loop struct {
	code         *forLoop
	frame        *frame
	bodies       []body
	source       *value.List
	dict         *value.Dict // that source was listed from, until the loop has read ahead to its end
	view         *ops.View   // if set, source holds its keys, so that a value is read only when the loop reaches it
	accepted     []any       // by the filter, of the first examined items of source
	examined     int
	index, depth int
	lastChanged  any
}

// known is how many items the loop is known to have so far.
func (l *loop) known() int {
	if l.code.filter == nil {
		return len(l.source.Items)
	}
	return len(l.accepted)
}

func (l *loop) item(index int) any {
	if l.code.filter == nil {
		return l.sourceItem(index)
	}
	return l.accepted[index]
}

func (l *loop) sourceItem(index int) any {
	if l.view != nil {
		return l.view.Element(l.source.Items[index])
	}
	return l.source.Items[index]
}

// has says whether there is an item at index. It filters no further than it must, since the body may change what the filter reads.
func (l *loop) has(index int) bool {
	for f := l.frame; l.code.filter != nil && len(l.accepted) <= index && l.examined < len(l.source.Items); {
		item := l.sourceItem(l.examined)
		l.examined++
		f.step()
		f.line = l.code.line
		l.code.assignBeforeFilter(f, item)
		if truth(l.code.filter(f)) {
			l.accepted = append(l.accepted, item)
		}
	}
	if index >= l.known() {
		l.dict = nil
		return false
	}
	return true
}

// Len is the number of passes.
func (l *loop) Len() int {
	l.has(math.MaxInt)
	return l.known()
}

func (l *loop) Attr(name string) (any, bool) {
	switch name {
	case "index":
		return l.index + 1, true
	case "index0":
		return l.index, true
	case "first":
		return l.index == 0, true
	case "last":
		return !l.has(l.index + 1), true
	case "length":
		return l.Len(), true
	case "revindex":
		return l.Len() - l.index, true
	case "revindex0":
		return l.Len() - l.index - 1, true
	case "depth":
		return l.depth + 1, true
	case "depth0":
		return l.depth, true
	case "previtem":
		return l.neighbour(l.index-1, "there is no previous item"), true
	case "nextitem":
		return l.neighbour(l.index+1, "there is no next item"), true
	case "cycle":
		return value.Func(l.cycle), true
	case "changed":
		return value.Func(l.changed), true
	}
	return nil, false
}

func (l *loop) neighbour(index int, otherwise string) any {
	if index < 0 || !l.has(index) {
		return l.frame.Undefined(otherwise)
	}
	return l.item(index)
}

func (l *loop) cycle(args value.Args) (any, error) {
	if len(args.Positional) == 0 {
		return nil, errors.New("loop.cycle needs something to cycle through")
	}
	return args.Positional[l.index%len(args.Positional)], nil
}

func (l *loop) changed(args value.Args) (any, error) {
	last := l.lastChanged
	l.lastChanged = value.Tuple(args.Positional)
	return !value.Equal(last, l.lastChanged), nil
}

// Call runs a recursive loop one level down.
func (l *loop) Call(args value.Args) (any, error) {
	if l.code.function == nil || len(args.Positional) != 1 {
		return nil, errors.New("loop(items) takes one argument, in a loop that is marked 'recursive'")
	}
	f := l.frame
	return f.asValue(f.capture(func() { _ = l.code.run(f.outer, l.bodies, args.Positional[0], l.depth+1) })), nil
}

func (*loop) TypeName() string { return "LoopContext" }

func (l *loop) Repr() string { return fmt.Sprintf("<LoopContext %d/%d>", l.index+1, l.Len()) }
