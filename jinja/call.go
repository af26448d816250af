package jinja

import (
	"errors"
	"fmt"

	"formula/jinja/bind"
	"formula/jinja/diag"
	"formula/jinja/internal/library"
	"formula/jinja/internal/methods"
	"formula/jinja/internal/parser"
	"formula/jinja/value"
)

// arguments compiles the arguments of a call, among them *rest and **extra.
func (c *compiler) arguments(node parser.Args) func(f *frame) value.Args {
	positional := c.expressions(node.Positional)
	if node.Keywords == nil && node.Rest == nil && node.Extra == nil {
		return func(f *frame) value.Args { return value.Args{Positional: f.evaluate(positional)} }
	}
	names := make([]any, len(node.Keywords))
	keywords := make([]expression, len(node.Keywords))
	for i, keyword := range node.Keywords {
		names[i] = keyword.Name
		keywords[i] = c.expression(keyword.Value)
	}
	rest := c.optional(node.Rest)
	extra := c.optional(node.Extra)
	return func(f *frame) value.Args {
		args := value.Args{Positional: f.evaluate(positional), Keywords: value.WithCapacity(len(names))}
		if rest != nil {
			args.Positional = append(args.Positional, must(value.Iterate(rest(f)))...)
		}
		for i, keyword := range keywords {
			addKeyword(args.Keywords, names[i], keyword(f))
		}
		if extra != nil {
			spreadKeywords(args.Keywords, extra(f))
		}
		return args
	}
}

// optional compiles an expression that may be left out, and then gives nil.
func (c *compiler) optional(node parser.Expr) expression {
	if node == nil {
		return nil
	}
	return c.expression(node)
}

func addKeyword(keywords *value.Dict, name, v any) {
	if keywords.Has(name) {
		fail("got multiple values for the argument '%s'", name)
	}
	keywords.Set(name, v)
}

func spreadKeywords(keywords *value.Dict, from any) {
	check(value.Defined(from))
	dict, ok := from.(*value.Dict)
	if !ok {
		fail("the argument after ** must be a dict, not %s", value.TypeName(from))
	}
	for name, v := range dict.All() {
		addKeyword(keywords, name, v)
		keywords.CopyOrigin(name, dict)
	}
}

func (c *compiler) call(node *parser.Call) expression {
	if member, ok := node.Callee.(*parser.Attr); ok {
		return c.methodCall(member, node)
	}
	callee := c.expression(node.Callee)
	arguments := c.arguments(node.Args)
	line := node.Line
	return func(f *frame) any {
		called := callee(f)
		args := arguments(f)
		f.line = line
		return call(called, args)
	}
}

// methodCall is owner.name(args), which need not make a bound method.
func (c *compiler) methodCall(member *parser.Attr, node *parser.Call) expression {
	owner := c.expression(member.Owner)
	arguments := c.arguments(node.Args)
	name := member.Name
	line := node.Line
	return func(f *frame) any {
		receiver := owner(f)
		if method := methods.Find(receiver, name); method != nil {
			args := arguments(f)
			f.line = line
			return method.Call(name, receiver, args)
		}
		f.line = line
		called := must(f.Attr(receiver, name))
		args := arguments(f)
		f.line = line
		return call(called, args)
	}
}

func call(callee any, args value.Args) any {
	switch callee := callee.(type) {
	case value.Callable:
		return must(callee.Call(args))
	case *value.Undefined:
		value.Abort(callee)
	}
	fail("'%s' object is not callable", value.TypeName(callee))
	return nil
}

func findEntry(name string, isTest bool) (*library.Entry, error) {
	table := library.Filters
	kind := "filter"
	if isTest {
		table = library.Tests
		kind = "test"
	}
	if entry := table[name]; entry != nil {
		return entry, nil
	}
	return nil, fmt.Errorf("there is no %s named '%s'%s", kind, name, diag.DidYouMean(name, table.Names()))
}

func (c *compiler) filter(node *parser.Filter) expression {
	subject := c.expression(node.Subject)
	arguments := c.arguments(node.Args)
	line := node.Line
	entry, err := findEntry(node.Name, node.IsTest)
	// Directly under an if, Jinja complains of an unknown name only if the branch runs.
	if err != nil && c.scope.branches == 0 {
		c.line = line
		c.fail("%w", err)
	}
	return func(f *frame) any {
		v := subject(f)
		args := arguments(f)
		f.line = line
		check(err)
		return must(f.apply(entry, v, args))
	}
}

func (r *render) apply(entry *library.Entry, subject any, args value.Args) (any, error) {
	if err := value.Defined(subject); err != nil && !entry.TakesUndefined {
		return nil, err
	}
	result, err := entry.Call(r, subject, args)
	if err != nil && errors.As(err, new(*bind.Error)) {
		err = fmt.Errorf("%s: %w", entry.Name, err)
	}
	return result, err
}

// ApplyFilter calls a filter by name.
func (r *render) ApplyFilter(name string, subject any, args value.Args) (any, error) {
	entry, err := findEntry(name, false)
	if err != nil {
		return nil, err
	}
	return r.apply(entry, subject, args)
}

// ApplyTest calls a test by name.
func (r *render) ApplyTest(name string, subject any, args value.Args) (bool, error) {
	entry, err := findEntry(name, true)
	if err != nil {
		return false, err
	}
	result, err := r.apply(entry, subject, args)
	return value.Truth(result), err
}
