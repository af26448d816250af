package value

import "slices"

// NamedTuple is a tuple whose items are also attributes.
type NamedTuple struct {
	Tuple Tuple
	Names []string
}

// Attr gives the item of that name.
func (t *NamedTuple) Attr(name string) (any, bool) {
	if i := slices.Index(t.Names, name); i >= 0 {
		return t.Tuple[i], true
	}
	return nil, false
}

// Elements lists the items.
func (t *NamedTuple) Elements() []any { return t.Tuple }

// TypeName is "tuple".
func (*NamedTuple) TypeName() string { return "tuple" }

// Repr is that of the plain tuple.
func (t *NamedTuple) Repr() string { return Repr(t.Tuple) }
