package methods

import (
	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

var dictMethods = table{
	"get":         {1, "key default", get},
	"items":       view("items"),
	"keys":        view("keys"),
	"values":      view("values"),
	"update":      {0, "*", procedure(update)},
	"setdefault":  {1, "key default", setDefault},
	"pop":         {1, "key default", popKey},
	"popitem":     {0, "last", popItem},
	"copy":        {0, "", func(c call) any { return c.dict().Copy() }},
	"clear":       {0, "", procedure(func(c call) { c.dict().Clear() })},
	"fromkeys":    {1, "iterable value", fromKeys},
	"move_to_end": {1, "key last", procedure(moveToEnd)},

	// Python 2's, which older formulas still use.
	"iteritems":  view("items"),
	"iterkeys":   view("keys"),
	"itervalues": view("values"),
	"has_key":    {1, "key", func(c call) any { return c.dict().Has(c.arg(0)) }},
}

func (c call) dict() *value.Dict { return c.self.(*value.Dict) }

func view(part string) *Method {
	return &Method{0, "", func(c call) any { return &ops.View{Dict: c.dict(), Part: part} }}
}

func get(c call) any {
	if v, ok := c.dict().Lookup(c.arg(0)); ok {
		return v
	}
	return c.arg(1)
}

func update(c call) {
	if len(c.Positional) > 1 {
		c.fail("takes at most 1 positional argument, and was given %d", len(c.Positional))
	}
	if other, ok := c.arg(0).(*value.Dict); ok {
		c.dict().Update(other)
	} else if c.has(0) {
		for _, item := range must(value.Iterate(c.arg(0))) {
			pair := must(value.Iterate(item))
			if len(pair) != 2 {
				c.fail("expected a dict or pairs, and found an item of length %d", len(pair))
			}
			c.dict().Set(pair[0], pair[1])
		}
	}
	c.dict().Update(c.Keywords)
}

func setDefault(c call) any {
	if !c.dict().Has(c.arg(0)) {
		c.dict().Set(c.arg(0), c.arg(1))
	}
	return get(c)
}

func (c call) remove(key any) any {
	v, found := c.dict().Delete(key)
	if !found {
		value.Abort(&value.Undefined{Name: key, Owner: c.self, Member: true})
	}
	return v
}

func popKey(c call) any {
	if c.has(1) && !c.dict().Has(c.arg(0)) {
		return c.arg(1)
	}
	return c.remove(c.arg(0))
}

func popItem(c call) any {
	keys := c.dict().Keys()
	if len(keys) == 0 {
		c.fail("the dict is empty")
	}
	key := keys[len(keys)-1]
	if c.has(0) && !value.Truth(c.arg(0)) {
		key = keys[0]
	}
	return value.Tuple{key, c.remove(key)}
}

func fromKeys(c call) any {
	dict := &value.Dict{Ordered: c.dict().Ordered}
	for _, key := range must(value.Iterate(c.arg(0))) {
		dict.Set(key, c.arg(1))
	}
	return dict
}

func moveToEnd(c call) {
	moved := value.NewOrdered(c.arg(0), c.remove(c.arg(0)))
	if c.has(1) && !value.Truth(c.arg(1)) {
		moved.Update(c.dict())
		c.dict().Clear()
	}
	c.dict().Update(moved)
}
