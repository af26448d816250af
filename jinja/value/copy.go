package value

import "sync"

// DeepCopy copies v and all that it holds. Lazy values stay lazy.
func DeepCopy(v any) any { return new(copier).copy(v) }

// DeepCopy copies d and all that it holds.
func (d *Dict) DeepCopy() *Dict { return new(copier).dict(d) }

// CopyWithAliases is DeepCopy, except that a dict or list that v holds twice is copied once, so YAML still aliases it.
func CopyWithAliases(v any) any {
	switch v.(type) {
	case *Dict, *List, Tuple:
		return (&copier{copies: map[any]any{}}).copy(v)
	}
	return DeepCopy(v)
}

type copier struct {
	walk   Walk
	copies map[any]any // by original; nil if aliases are not kept
}

func (c *copier) copy(v any) any {
	switch v := v.(type) {
	case *Dict:
		return c.once(v, func() any { return c.dict(v) })
	case *List:
		return c.once(v, func() any { return &List{Items: c.items(v.Items)} })
	case Tuple:
		return Tuple(c.items(v))
	case *Set:
		return &Set{Members: *v.Members.Copy()}
	case lazy:
		return lazy(sync.OnceValue(func() any { return DeepCopy(v()) }))
	}
	return v
}

func (c *copier) once(original any, build func() any) any {
	if c.copies == nil {
		return build()
	}
	if c.copies[original] == nil {
		c.copies[original] = build()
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
