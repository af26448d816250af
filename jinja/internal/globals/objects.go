package globals

import (
	"errors"

	"formula/jinja/bind"
	"formula/jinja/value"
)

// Namespace holds attributes that a set statement can change from any scope.
type Namespace struct{ attributes *value.Dict }

func newNamespace(args value.Args) (any, error) {
	attributes, err := dictType{}.Call(args)
	return &Namespace{attributes.(*value.Dict)}, err
}

// Set assigns an attribute.
func (n *Namespace) Set(name string, v any) { n.attributes.Set(name, v) }

// Attr reads an attribute.
func (n *Namespace) Attr(name string) (any, bool) { return n.attributes.LookupText(name) }

// TypeName is "Namespace".
func (*Namespace) TypeName() string { return "Namespace" }

// Repr shows the attributes. A namespace inside is left out, since it may be this one.
func (n *Namespace) Repr() string {
	shown := n.attributes
	n.attributes = nil
	defer func() { n.attributes = shown }()
	return "<Namespace " + value.ExactRepr(shown) + ">"
}

type cycler struct {
	items    value.Tuple
	position int
}

func newCycler(args value.Args) (any, error) {
	if len(args.Positional) == 0 {
		return nil, errors.New("cycler needs something to cycle through")
	}
	return &cycler{items: args.Positional}, nil
}

func (c *cycler) Attr(name string) (any, bool) {
	switch name {
	case "current":
		return c.items[c.position], true
	case "items":
		return c.items, true
	case "pos":
		return c.position, true
	case "next":
		return value.Func(func(value.Args) (any, error) {
			item := c.items[c.position]
			c.position = (c.position + 1) % len(c.items)
			return item, nil
		}), true
	case "reset":
		return value.Func(func(value.Args) (any, error) {
			c.position = 0
			return nil, nil
		}), true
	}
	return nil, false
}

func newJoiner(args value.Args) (any, error) {
	bound, err := bind.Into[struct {
		Sep any `default:", "`
	}](args)
	var next any = ""
	return value.Func(func(value.Args) (any, error) {
		current := next
		next = bound.Sep
		return current, nil
	}), err
}
