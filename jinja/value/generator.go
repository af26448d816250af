package value

// Generator gives its items once, on demand, as map and select do. It is always true and has no length.
type Generator struct {
	Next func() (item any, ok bool, err error)
}

// TypeName is "generator".
func (*Generator) TypeName() string { return "generator" }

// Repr is Python's, without an address.
func (*Generator) Repr() string { return "<generator object>" }

// Drain takes all the items that are left.
func (g *Generator) Drain() ([]any, error) {
	var items []any
	for len(items) <= MaxItems {
		item, ok, err := g.Next()
		if !ok || err != nil {
			return items, err
		}
		items = append(items, item)
	}
	return nil, ErrTooMany
}
