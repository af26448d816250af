package jinja

import (
	"formula/jinja/internal/methods"
	"formula/jinja/internal/ops"
	"formula/jinja/internal/parser"
	"formula/jinja/value"
)

func (c *compiler) attr(node *parser.Attr) expression {
	owner := c.expression(node.Owner)
	name := node.Name
	line := node.Line
	isKey := methods.Find(&value.Dict{}, name) == nil // a dict's method, such as items, comes before its key
	return func(f *frame) any {
		v := owner(f)
		if dict, ok := v.(*value.Dict); ok && isKey {
			if found, ok := dict.LookupText(name); ok {
				return found
			}
		}
		f.line = line
		return must(f.Attr(v, name))
	}
}

func (c *compiler) item(node *parser.Item) expression {
	owner := c.expression(node.Owner)
	key := c.expression(node.Key)
	line := node.Line
	return func(f *frame) any {
		v := owner(f)
		k := key(f)
		f.line = line
		return must(f.Item(v, k))
	}
}

// attribute is Python's getattr.
func attribute(owner any, name string) (any, bool) {
	if object, ok := owner.(value.Object); ok {
		if found, ok := object.Attr(name); ok {
			return found, true
		}
	}
	return methods.Attr(owner, name)
}

// Attr is owner.name: an attribute, or else an item.
func (r *render) Attr(owner any, name string) (any, error) {
	if found, ok := attribute(owner, name); ok {
		return found, nil
	}
	if dict, ok := owner.(*value.Dict); ok {
		if found, ok := dict.LookupText(name); ok {
			return found, nil
		}
	}
	return r.missing(owner, name)
}

// Item is owner[key]: an item, or else an attribute.
func (r *render) Item(owner, key any) (any, error) {
	if found, ok := ops.Item(owner, key); ok {
		return found, nil
	}
	if name, ok := value.AsText(key); ok {
		if found, ok := attribute(owner, name); ok {
			return found, nil
		}
	}
	return r.missing(owner, key)
}

// missing gives the Undefined for a member that owner lacks. If owner is itself undefined, that is an error.
func (r *render) missing(owner, key any) (any, error) {
	if undefined, ok := owner.(*value.Undefined); ok {
		return nil, undefined
	}
	return &value.Undefined{Name: key, Owner: owner, Member: true, Lenient: r.AllowUndefined}, nil
}

// Undefined makes an undefined value that is as strict as this render's options say.
func (r *render) Undefined(hint string) *value.Undefined {
	return &value.Undefined{Hint: hint, Lenient: r.AllowUndefined}
}
