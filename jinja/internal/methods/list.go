package methods

import (
	"slices"

	"formula/jinja/value"
)

var listMethods = table{
	"append":  {1, "object", procedure(appendItem)},
	"extend":  {1, "iterable", procedure(extendList)},
	"insert":  {2, "index object", procedure(insertItem)},
	"pop":     {0, "index", popIndex},
	"remove":  {1, "value", procedure(func(c call) { c.removeAt(indexOf(c).(int)) })},
	"index":   {1, "value start stop", indexOf},
	"count":   {1, "value", countItems},
	"sort":    {0, "key reverse", procedure(sortList)},
	"reverse": {0, "", procedure(func(c call) { slices.Reverse(c.list().Items) })},
	"copy":    {0, "", func(c call) any { return value.ListOf(c.list().Items) }},
	"clear":   {0, "", procedure(func(c call) { c.list().Items = nil })},
}

func (c call) list() *value.List { return c.self.(*value.List) }

// position reads a bound as a slice does: from the end if negative, and kept within length.
func (c call) position(i, fallback, length int) int {
	if c.arg(i) == nil {
		return fallback
	}
	n := c.intArg(i, 0)
	if n < 0 {
		n += length
	}
	return min(max(n, 0), length)
}

func (c call) insert(at int, items []any) {
	list := c.list()
	if len(list.Items)+len(items) > value.MaxItems {
		value.Abort(value.ErrTooMany)
	}
	list.Items = slices.Insert(list.Items, at, items...)
}

func appendItem(c call) { c.insert(len(c.list().Items), c.Positional) }

func extendList(c call) {
	end := len(c.list().Items)
	c.insert(end, must(value.Iterate(c.arg(0))))
}

func insertItem(c call) {
	at := c.position(0, 0, len(c.list().Items))
	c.insert(at, c.Positional[1:])
}

func (c call) removeAt(i int) any {
	list := c.list()
	item := list.Items[i]
	if i == 0 {
		list.Items = list.Items[1:]
	} else {
		list.Items = slices.Delete(list.Items, i, i+1)
	}
	return item
}

func popIndex(c call) any {
	i := c.intArg(0, -1)
	length := len(c.list().Items)
	if i < -length || i >= length {
		c.fail("the index is out of range")
	}
	return c.removeAt((i + length) % length)
}

func indexOf(c call) any {
	items := must(value.Iterate(c.self))
	start := c.position(1, 0, len(items))
	stop := max(start, c.position(2, len(items), len(items)))
	i := value.Index(items[start:stop], c.arg(0))
	if i < 0 {
		c.fail("the value is not in the %s", value.TypeName(c.self))
	}
	return start + i
}

func countItems(c call) any {
	count := 0
	for _, item := range must(value.Iterate(c.self)) {
		if value.Equal(item, c.arg(0)) {
			count++
		}
	}
	return count
}

func sortList(c call) {
	type keyed struct{ key, item any }
	key, hasKey := c.arg(0).(value.Callable)
	if !hasKey && c.arg(0) != nil {
		c.wrongType("a function", c.arg(0))
	}
	var entries []keyed
	for _, item := range c.list().Items {
		entry := keyed{item, item}
		if hasKey {
			entry.key = must(key.Call(value.Positional(item)))
		}
		entries = append(entries, entry)
	}
	direction := 1
	if value.Truth(c.arg(1)) {
		direction = -1
	}
	slices.SortStableFunc(entries, func(a, b keyed) int { return direction * must(value.Compare(a.key, b.key)) })
	c.list().Items = c.list().Items[:0]
	for _, entry := range entries {
		c.list().Append(entry.item)
	}
}
