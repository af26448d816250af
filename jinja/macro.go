package jinja

import (
	"fmt"
	"slices"

	"formula/jinja/diag"
	"formula/jinja/internal/parser"
	"formula/jinja/value"
)

// macroCode is a compiled macro, or the body of a call block.
type macroCode struct {
	name       string
	line       int
	function   *function
	names      []string
	parameters []*variable
	defaults   []expression
	// Each of these is nil unless the body reads it.
	caller, varargs, kwargs *variable
}

// macro is a macro and the frame that defined it.
type macro struct {
	*macroCode
	home *frame
	body body
}

func (c *compiler) macro(node *parser.Macro) *macroCode {
	code := &macroCode{name: node.Name, line: c.line, defaults: make([]expression, len(node.Parameters))}
	code.function = c.withinFunction(func() {
		for _, parameter := range node.Parameters {
			if c.scope.variables[parameter.Name] != nil {
				c.fail("the parameter '%s' is named twice", parameter.Name)
			}
			code.names = append(code.names, parameter.Name)
			code.parameters = append(code.parameters, c.variable(parameter.Name, true))
		}
		for i, parameter := range node.Parameters {
			if parameter.Value != nil {
				code.defaults[i] = c.expression(parameter.Value)
			}
		}
		caller := c.ifRead("caller")
		varargs := c.ifRead("varargs")
		kwargs := c.ifRead("kwargs")
		c.body(node.Body)
		code.caller = caller()
		code.varargs = varargs()
		code.kwargs = kwargs()
	}).function
	return code
}

// ifRead deals with caller, varargs or kwargs, which are parameters only of a macro whose body reads them.
// Call the result once the body is compiled: it declares the parameter if need be, and otherwise gives nil.
func (c *compiler) ifRead(name string) func() *variable {
	before := c.implicit[name]
	explicit := c.scope.variables[name]
	return func() *variable {
		own := c.scope.variables[name]
		wasRead := c.implicit[name] != before
		wasAssignedFirst := own != nil && own.hidesContext
		if !wasRead || explicit != nil || wasAssignedFirst {
			return nil
		}
		return c.variable(name, true)
	}
}

func (c *compiler) macroStatement(node *parser.Macro) statement {
	code := c.macro(node)
	name := c.variable(node.Name, true)
	return func(f *frame, bodies []body) jump {
		name.store(f, &macro{code, f, bodies[0]})
		return nil
	}
}

func (c *compiler) callBlock(node *parser.CallBlock) statement {
	line := c.line
	code := c.macro(node.Caller)
	callee := c.expression(node.Call.Callee)
	arguments := c.arguments(node.Call.Args)
	return func(f *frame, bodies []body) jump {
		f.line = line
		called := callee(f)
		args := arguments(f)
		args.Keywords = args.Keywords.Copy()
		args.Keywords.Set("caller", &macro{code, f, bodies[0]})
		result := call(called, args)
		if !f.out.muted {
			f.print(value.Markup(value.Str(result)))
		}
		return nil
	}
}

func (m *macro) Call(args value.Args) (any, error) {
	f := m.home.enter(m.home.surroundings, m.function, m.home)
	if err := m.bind(f, args); err != nil {
		f.leave()
		return nil, fmt.Errorf("the macro '%s' %w", m.name, err)
	}
	f.line = m.line
	m.fillDefaults(f)
	output := f.capture(func() { _ = f.run(m.body) }) // No jump leaves a function.
	f.leave()
	if f.caller == nil {
		return f.asValue(output), nil
	}
	return f.caller.asValue(output), nil
}

// bind stores the arguments of a call in the macro's new frame.
func (m *macro) bind(f *frame, args value.Args) error {
	given := min(len(args.Positional), len(m.parameters))
	for i, v := range args.Positional[:given] {
		m.parameters[i].store(f, v)
	}
	if m.varargs != nil {
		m.varargs.store(f, value.Tuple(args.Positional[given:]))
	} else if given < len(args.Positional) {
		return fmt.Errorf("takes at most %d arguments, and was given %d", given, len(args.Positional))
	}
	if m.caller != nil {
		m.caller.store(f, f.Undefined("there is no caller: the macro was not used in a call block"))
	}
	var extra *value.Dict
	if m.kwargs != nil {
		extra = value.NewDict()
		m.kwargs.store(f, extra)
	}
	for key, v := range args.Keywords.All() {
		switch name := value.Str(key); {
		case slices.Contains(m.names[given:], name):
			m.parameters[slices.Index(m.names, name)].store(f, v)
		case name == "caller" && m.caller != nil:
			m.caller.store(f, v)
		case extra != nil:
			extra.Set(key, v)
		default:
			return fmt.Errorf("takes no keyword argument '%s'%s", name, diag.DidYouMean(name, m.names))
		}
	}
	return nil
}

func (m *macro) fillDefaults(f *frame) {
	for i, parameter := range m.parameters {
		if f.slots[parameter.slot] != nil {
			continue
		}
		if m.defaults[i] != nil {
			parameter.store(f, m.defaults[i](f))
		} else {
			parameter.store(f, f.Undefined("the macro '"+m.name+"' was not given its parameter '"+parameter.name+"'"))
		}
	}
}

func (m *macro) Attr(name string) (any, bool) {
	return value.NewDict(
		"name", m.name,
		"arguments", value.Tuple(value.ListOf(m.names).Items),
		"catch_kwargs", m.kwargs != nil,
		"catch_varargs", m.varargs != nil,
		"caller", m.caller != nil,
	).LookupText(name)
}

func (*macro) TypeName() string { return "Macro" }

func (m *macro) Repr() string { return "<Macro '" + m.name + "'>" }
