package value

import "sync"

// DeepCopy copies v and all that it holds. Lazy values stay lazy.
func DeepCopy(v any) any {
	var walk Walk
	return deepCopy(&walk, v)
}

// DeepCopy copies d and all that it holds.
func (d *Dict) DeepCopy() *Dict {
	var walk Walk
	return deepCopyDict(&walk, d)
}

func deepCopy(walk *Walk, v any) any {
	switch v := v.(type) {
	case *Dict:
		return deepCopyDict(walk, v)
	case *List:
		return &List{Items: deepCopyItems(walk, v.Items)}
	case Tuple:
		return Tuple(deepCopyItems(walk, v))
	case *Set:
		return &Set{Members: *v.Members.Copy()}
	case lazy:
		return lazy(sync.OnceValue(func() any { return DeepCopy(v()) }))
	}
	return v
}

func deepCopyDict(walk *Walk, d *Dict) *Dict {
	walk.Enter(d.Len())
	copied := d.Copy()
	for i := range copied.entries {
		copied.entries[i].value = deepCopy(walk, copied.entries[i].value)
	}
	walk.Leave()
	return copied
}

func deepCopyItems(walk *Walk, items []any) []any {
	walk.Enter(len(items))
	copied := make([]any, len(items))
	for i, item := range items {
		copied[i] = deepCopy(walk, item)
	}
	walk.Leave()
	return copied
}
