package compile

import (
	"cmp"
	"slices"

	"formula/jinja/diag"
	"formula/jinja/value"
)

// lower flattens the high data into chunks, and sorts them.
func (t *Tree) lower() ([]*Chunk, error) {
	chunks := make([]*Chunk, 0, t.High.Len())
	for id, body := range t.bodies() {
		for module, items := range declarations(body) {
			chunks = t.appendChunks(chunks, declaration{module, id}, body, items.Items)
		}
	}
	sortChunks(chunks)
	return chunks, t.takeError()
}

func (t *Tree) appendChunks(chunks []*Chunk, d declaration, body *value.Dict, items []any) []*Chunk {
	low := t.newLow(d, body, len(items))
	var function any
	var names []any
	var namesAt diag.Position
	for _, item := range items {
		if _, ok := item.(string); ok {
			function = item
		}
		argument, _ := item.(*value.Dict)
		for key, given := range argument.All() {
			if _, isText := given.(string); key == "name" && !isText {
				given = d.id
			}
			switch key {
			case "state":
			case "names":
				names, namesAt = append(names, value.OneOrMany(given)...), argument.Origin(key)
			default:
				low.Set(key, given)
				low.CopyOrigin(key, argument)
			}
		}
	}
	if function == nil {
		return chunks
	}
	lows := []*value.Dict{low}
	if len(names) > 0 {
		low.SetOrigin("name", namesAt)
		lows = t.expandNames(d.id, low, names)
	}
	for _, low := range lows {
		low.Set("fun", function)
		low.SetOrigin("fun", body.Origin(d.module))
		chunks = append(chunks, NewChunk(low))
	}
	return chunks
}

func (t *Tree) newLow(d declaration, body *value.Dict, arguments int) *value.Dict {
	low := value.WithCapacity(arguments + 5)
	low.Set("state", d.module)
	low.Set("name", d.id)
	for _, key := range [...]string{slsKey, envKey} {
		if given, ok := body.LookupText(key); ok {
			low.Set(key, given)
		}
	}
	low.Set("__id__", d.id)
	if t.env.Run.TraceOrigins {
		low.SetOrigin("state", body.Origin(d.module))
		low.SetOrigin("name", t.High.Origin(d.id))
		low.SetOrigin("__id__", t.High.Origin(d.id))
	}
	return low
}

// expandNames makes a copy of shared for each distinct entry: a name, or {name: [its own arguments]}.
func (t *Tree) expandNames(id string, shared *value.Dict, names []any) []*value.Dict {
	var lows []*value.Dict
	seen := make(map[string]bool, len(names))
	for _, entry := range names {
		text := value.Repr(entry)
		if seen[text] {
			continue
		}
		seen[text] = true
		low := shared.Copy()
		if mapping, ok := entry.(*value.Dict); !ok {
			low.Set("name", entry)
		} else if !overlayEntry(low, mapping) {
			t.report(t.within(id, entry),
				"An entry of 'names' in state '%s' in SLS '%s' must be a name, or a name with a list of arguments",
				id, low.Text(slsKey))
		}
		lows = append(lows, low)
		low.Set("name_order", len(lows))
	}
	return lows
}

func overlayEntry(low, entry *value.Dict) bool {
	if entry.Len() == 0 {
		return false
	}
	name := entry.Keys()[0]
	low.Set("name", name)
	low.SetOrigin("name", entry.Origin(name))
	own, _ := entry.Lookup(name)
	items, ok := value.AsItems(own)
	for _, item := range items {
		argument, isDict := item.(*value.Dict)
		ok = ok && isDict
		for key, given := range argument.All() {
			low.Set(key, given)
			low.CopyOrigin(key, argument)
		}
	}
	return ok
}

// Salt's spacing of orders.
const (
	unorderedGap = 100       // between the greatest order and the states that have none
	lastGap      = 1_000_000 // between those and order: last
	namesPerStep = 10000.0   // each of a state's names adds one such fraction
)

// sortChunks makes each chunk's order a number, and sorts by that, then by module, name and function.
func sortChunks(chunks []*Chunk) {
	unordered := 1
	for _, chunk := range chunks {
		if order, ok := value.AsInt(chunk.Low.Get("order")); ok && order >= unordered {
			unordered = order + unorderedGap
		}
	}
	orders := make([]float64, len(chunks))
	for i, chunk := range chunks {
		order := numericOrder(chunk.Low, unordered)
		chunk.Low.Set("order", order)
		chunk.Index = i
		orders[i], _ = value.AsFloat(order)
	}
	slices.SortFunc(chunks, func(a, b *Chunk) int {
		if order := cmp.Compare(orders[a.Index], orders[b.Index]); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Module+a.Name+a.Function, b.Module+b.Name+b.Function), a.Index-b.Index)
	})
	for i, chunk := range chunks {
		chunk.Index = i
	}
}

func numericOrder(low *value.Dict, unordered int) any {
	order, given := low.LookupText("order")
	switch _, isNumber := value.AsFloat(order); {
	case !given:
		return unordered
	case order == "last":
		order = unordered + lastGap
	case order == "first":
		order = 0
	case !isNumber:
		order = unordered
	}
	number, _ := value.AsFloat(order)
	if place, ok := low.Delete("name_order"); ok {
		steps, _ := value.AsFloat(place)
		number += steps / namesPerStep
		order = number
	}
	if number >= 0 {
		return order
	}
	if whole, ok := order.(int); ok {
		return unordered + lastGap + whole
	}
	return float64(unordered+lastGap) + number
}
