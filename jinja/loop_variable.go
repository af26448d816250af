package jinja

import (
	"errors"
	"fmt"
	"math"

	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

// loop is a running loop, and the variable of that name.
type loop struct {
	code         *forLoop
	frame        *frame
	bodies       []body
	source       *value.List
	dict         *value.Dict // the dict being looped over, whose size must not change; nil once the end is reached
	view         *ops.View   // if set, source holds its keys, so that a value is read only when the loop reaches it
	accepted     []any       // the items that have passed the loop's if
	examined     int         // how many items of source that if has been tried on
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

// has says whether there is an item at index.
// It filters no further than it must, since the body may change what the filter reads.
func (l *loop) has(index int) bool {
	f := l.frame
	for l.code.filter != nil && len(l.accepted) <= index && l.examined < len(l.source.Items) {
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
	output := f.capture(func() { _ = l.code.run(f.outer, l.bodies, args.Positional[0], l.depth+1) })
	return f.asValue(output), nil
}

func (*loop) TypeName() string { return "LoopContext" }

func (l *loop) Repr() string { return fmt.Sprintf("<LoopContext %d/%d>", l.index+1, l.Len()) }
