package value

import "sync"

// DeepCopy copies v and all that it holds. Lazy values stay lazy.
// What is anchored is copied once, however often v holds it, as Python's deepcopy does.
func DeepCopy(v any) any { return new(copier).copy(v) }

// DeepCopy copies d and all that it holds.
func (d *Dict) DeepCopy() *Dict { return new(copier).dict(d) }

// Unaliased is a DeepCopy in which each use of an anchor has a copy of its own.
func Unaliased(v any) any { return (&copier{expand: true}).copy(v) }

// Anchor marks a dict or list that a YAML document may hold more than once.
// A deep copy keeps track of only these, which spares it a lookup for all the others.
func Anchor(v any) {
	switch v := v.(type) {
	case *Dict:
		v.anchored = true
	case *List:
		v.anchored = true
	}
}

type copier struct {
	walk   Walk
	expand bool
	copies map[any]any // of what is anchored, by original
}

func (c *copier) copy(v any) any {
	switch v := v.(type) {
	case *Dict:
		return c.once(v, v != nil && v.anchored, func() any { return c.dict(v) })
	case *List:
		return c.once(v, v.anchored, func() any { return &List{Items: c.items(v.Items)} })
	case Tuple:
		return Tuple(c.items(v))
	case *Set:
		return &Set{Members: *v.Members.Copy()}
	case lazy:
		return lazy(sync.OnceValue(func() any { return DeepCopy(v()) }))
	}
	return v
}

// once builds the copy of an anchored value only the first time that it is met.
func (c *copier) once(original any, anchored bool, build func() any) any {
	if !anchored || c.expand {
		return build()
	}
	if c.copies == nil {
		c.copies = map[any]any{}
	}
	if c.copies[original] == nil {
		c.copies[original] = build()
		Anchor(c.copies[original])
	}
	return c.copies[original]
}

func (c *copier) dict(d *Dict) *Dict {
	c.walk.Enter(d.Len())
	copied := d.Copy()
	for i := range copied.entries {
		copied.entries[i].value = c.copy(copied.entries[i].value)
	}
	c.walk.Leave()
	return copied
}

func (c *copier) items(items []any) []any {
	c.walk.Enter(len(items))
	copied := make([]any, len(items))
	for i, item := range items {
		copied[i] = c.copy(item)
	}
	c.walk.Leave()
	return copied
}
