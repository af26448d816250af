// Package methods is the methods of Python's built-in types. They abort (see value.Abort) where Python raises.
package methods

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

// Method is a method that is not yet bound to a value.
type Method struct {
	required   int    // how many of the parameters must be given
	parameters string // their names, or "*" for a method that reads its own arguments
	run        func(c call) any
}

type table map[string]*Method

// Find returns the receiver's method of that name, or nil.
func Find(receiver any, name string) *Method {
	switch receiver := receiver.(type) {
	case *value.Dict:
		if name == "move_to_end" && !receiver.Ordered {
			return nil
		}
		return dictMethods[name]
	case string, value.Markup:
		if name == "decode" || name == "hex" {
			return nil
		}
		return textMethods[name]
	case value.Bytes:
		if name == "encode" || name == "format" {
			return nil
		}
		return textMethods[name]
	case *value.List:
		return listMethods[name]
	case value.Tuple, ops.Range:
		if name == "index" || name == "count" {
			return listMethods[name]
		}
	case *value.Set:
		return setMethods[name]
	case *ops.View:
		if name == "isdisjoint" {
			return setMethods[name]
		}
	case int, bool, *big.Int:
		return integerMethods[name]
	case float64:
		return floatMethods[name]
	}
	return nil
}

// Attr returns a bound method, or a number's attribute.
func Attr(receiver any, name string) (any, bool) {
	if method := Find(receiver, name); method != nil {
		return bound{method, name, receiver}, true
	}
	return numberAttr(receiver, name)
}

type bound struct {
	method   *Method
	name     string
	receiver any
}

func (b bound) Call(args value.Args) (any, error) {
	return b.method.Call(b.name, b.receiver, args), nil
}

func (bound) TypeName() string { return "builtin_function_or_method" }

func (b bound) Repr() string {
	return "<built-in method " + b.name + " of " + value.TypeName(b.receiver) + " object>"
}

// call is one call of a method.
type call struct {
	name string
	self any
	value.Args
}

// absent fills the place of a parameter that a later keyword skipped.
type absent struct{}

// Call runs the method on receiver. Name is for errors.
func (m *Method) Call(name string, receiver any, args value.Args) any {
	c := call{name, receiver, args}
	if m.parameters == "*" {
		return m.run(c)
	}
	most := min(len(m.parameters), 1) + strings.Count(m.parameters, " ") // counts the names without allocating
	if len(args.Positional) > most {
		c.fail("takes at most %d arguments, and was given %d", most, len(args.Positional))
	}
	if args.Keywords.Len() > 0 {
		c.placeKeywords(strings.Fields(m.parameters))
	}
	for i := range m.required {
		if !c.has(i) {
			c.fail("missing the required argument '%s'", strings.Fields(m.parameters)[i])
		}
	}
	return m.run(c)
}

// placeKeywords turns keyword arguments into positional ones.
func (c *call) placeKeywords(parameters []string) {
	given := len(c.Positional)
	c.Positional = slices.Concat(c.Positional, slices.Repeat([]any{absent{}}, len(parameters)-given))
	for key, v := range c.Keywords.All() {
		i := slices.Index(parameters, value.Str(key))
		if i < given {
			c.fail("'%s' is an invalid keyword argument", key)
		}
		c.Positional[i] = v
	}
}

func (c call) fail(format string, args ...any) {
	value.Abort(fmt.Errorf("%s.%s(): %s", value.TypeName(c.self), c.name, fmt.Sprintf(format, args...)))
}

func (c call) wrongType(wanted string, v any) {
	check(value.Defined(v))
	c.fail("expected %s, and was given %s", wanted, value.TypeName(v))
}

func (c call) has(i int) bool { return i < len(c.Positional) && c.Positional[i] != absent{} }

// arg returns argument i, or None if it was left out.
func (c call) arg(i int) any {
	if c.has(i) {
		return c.Positional[i]
	}
	return nil
}

func (c call) intArg(i, fallback int) int {
	if !c.has(i) {
		return fallback
	}
	n, ok := value.AsInt(c.arg(i))
	if !ok {
		c.wrongType("a whole number", c.arg(i))
	}
	return n
}

func check(err error) {
	if err != nil {
		value.Abort(err)
	}
}

func must[T any](result T, err error) T {
	check(err)
	return result
}

// procedure is a method that returns None.
func procedure(run func(c call)) func(c call) any {
	return func(c call) any {
		run(c)
		return nil
	}
}
