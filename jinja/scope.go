package jinja

import (
	"formula/jinja/diag"
	"formula/jinja/internal/globals"
	"formula/jinja/value"
)

// function is code that runs in a frame of its own. Its scopes share the frame's slots.
type function struct {
	slots int
	depth int // how many functions enclose it
}

// scope is a lexical scope: a function's top level, or the body of a for, with, filter or set block.
type scope struct {
	function  *function
	outer     *scope
	variables map[string]*variable
	assigned  []*variable
	branches  int  // how many ifs are open
	inLoop    bool // break and continue have somewhere to go
}

// variable is a name as one scope sees it. It is resolved once the whole template is compiled.
type variable struct {
	name  string
	scope *scope
	slot  int       // -1 if the scope only reads it
	outer *variable // the nearest enclosing one that is assigned
	// hidesContext is Jinja's rule that a name first met in an assignment outside any if never comes from the context.
	hidesContext bool
}

// none stands for None in a slot, where nil means that nothing is assigned yet.
type none struct{}

// layer is one level of the variables that a template is given.
type layer struct {
	variables *value.Dict
	outer     *layer
}

// variable returns the current scope's variable of that name. The first assignment gives it a slot.
func (c *compiler) variable(name string, assigning bool) *variable {
	s := c.scope
	v := s.variables[name]
	if v == nil {
		v = &variable{name: name, scope: s, slot: -1, hidesContext: assigning && s.branches == 0}
		if s.variables == nil {
			s.variables = map[string]*variable{}
		}
		s.variables[name] = v
		c.variables = append(c.variables, v)
	}
	if assigning && v.slot < 0 {
		v.slot = s.function.slots
		s.function.slots++
		s.assigned = append(s.assigned, v)
	}
	return v
}

// resolve links v to the variables of the same name in the scopes around it.
func (v *variable) resolve() {
	for s := v.scope.outer; s != nil; s = s.outer {
		if enclosing := s.variables[v.name]; enclosing != nil {
			v.hidesContext = enclosing.hidesContext
			if v.outer == nil && enclosing.slot >= 0 {
				v.outer = enclosing
			}
		}
	}
}

// within compiles in a new scope of the current function.
func (c *compiler) within(compile func()) *scope {
	return c.inScope(&scope{function: c.scope.function, outer: c.scope, inLoop: c.scope.inLoop}, compile)
}

// withinFunction compiles a function that can see the current scope.
func (c *compiler) withinFunction(compile func()) *scope {
	return c.inScope(&scope{function: &function{depth: c.scope.function.depth + 1}, outer: c.scope}, compile)
}

func (c *compiler) inScope(s *scope, compile func()) *scope {
	saved := c.scope
	c.scope = s
	compile()
	c.scope = saved
	return s
}

// reset starts the scope afresh.
func (s *scope) reset(f *frame) {
	for _, v := range s.assigned {
		f.slots[v.slot] = nil
	}
}

// home returns the frame that holds s, given a frame that runs code of function from.
func (s *scope) home(f *frame, from *function) *frame {
	for range from.depth - s.function.depth {
		f = f.outer
	}
	return f
}

// visible returns the frame's context under the variables of s and the scopes around it, as they are now.
func (s *scope) visible(f *frame, from *function) *layer {
	variables := value.NewDict()
	for ; s != nil; s = s.outer {
		home := s.home(f, from)
		for _, v := range s.assigned {
			if held := home.slots[v.slot]; held != nil && (variables.Len() == 0 || !variables.Has(v.name)) {
				variables.Set(v.name, fromSlot(held))
			}
		}
	}
	return &layer{variables, f.context}
}

func fromSlot(held any) any {
	if _, isNone := held.(none); isNone {
		return nil
	}
	return held
}

func (v *variable) store(f *frame, held any) {
	if held == nil {
		held = none{}
	}
	f.slots[v.slot] = held
	if f.imported != nil {
		f.imported[v.slot] = false
	}
}

// load looks for the variable's value in its own scope, then in those around it, then in the context.
func (v *variable) load(f *frame) any {
	for candidate := v; candidate != nil; candidate = candidate.outer {
		if candidate.slot >= 0 {
			home := candidate.scope.home(f, v.scope.function)
			if held := home.slots[candidate.slot]; held != nil {
				return fromSlot(held)
			}
		}
	}
	if !v.hidesContext {
		if given, ok := f.fromContext(v.name); ok {
			return given
		}
	}
	return &value.Undefined{Name: v.name, Lenient: f.AllowUndefined}
}

func (f *frame) fromContext(name string) (any, bool) {
	for l := f.context; l != nil; l = l.outer {
		if given, ok := l.variables.LookupText(name); ok {
			return given, true
		}
	}
	switch name {
	case "self":
		return blockIndex{f}, true
	case "super":
		return f.superBlock(), true
	case "show_full_context":
		show := func(value.Args) (any, error) { return globals.SimpleTypes(f.blockContext().flatten()), nil }
		return value.Func(show), true
	}
	return globals.Find(name)
}

func (l *layer) flatten() *value.Dict {
	if l == nil {
		return value.NewDict()
	}
	all := l.outer.flatten()
	all.Update(l.variables)
	return all
}

// suggestName adds the name that an undefined variable is most likely a misspelling of.
func (r *render) suggestName(err error) error {
	undefined, ok := err.(*value.Undefined) //nolint:errorlint // A wrapped one belongs to another template.
	if !ok || undefined.Member || undefined.Hint != "" {
		return err
	}
	f := r.current
	names := append(f.context.flatten().Names(), globals.Names()...)
	for _, v := range f.template.top.assigned {
		names = append(names, v.name)
	}
	return &value.Undefined{Hint: undefined.Error() + diag.DidYouMean(value.Str(undefined.Name), names)}
}
