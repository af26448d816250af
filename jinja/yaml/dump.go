package yaml

import (
	"encoding/base64"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
)

// Layout says how lists and dicts are written.
type Layout int

// The layouts, which Python calls default_flow_style None, True and False.
const (
	Auto  Layout = iota // brackets for a collection that holds only scalars
	Flow                // brackets throughout
	Block               // one item to a line
)

// DumpOptions adjust Dump. The zero value writes as Salt does by default.
type DumpOptions struct {
	Flow          Layout
	Indent        int  // 2 unless between 2 and 9
	Width         int  // the column after which lines fold: 80 if 0, and never if negative
	ASCII         bool // escape every other character
	Unsorted      bool // keep the order of plain dicts too
	SortOrdered   bool // sort ordered dicts too
	ExplicitStart bool // begin with ---
	ExplicitEnd   bool // end with ...
}

// Dump writes v as a YAML document that ends in a newline. As in Salt, a list or dict that appears twice
// gets an anchor, and a value that YAML has no form for, such as Markup or an Undefined, becomes NULL.
func Dump(v any, o DumpOptions) (text string, err error) {
	defer value.Catch(&err)
	r := representer{DumpOptions: o}
	return emit(r.represent(v), o), nil
}

// node is a value that is ready to be written.
type node struct {
	text     string  // of a scalar
	children []*node // for a mapping, keys and values in turn
	anchor   int32   // from 1; 0 for none
	shape    shape
	set      bool // a mapping that is tagged as one
	flow     bool
	written  bool
}

type shape uint8

const (
	wordShape shape = iota // a number, boolean or null, never quoted
	textShape
	binaryShape
	sequenceShape
	mappingShape
)

// representer turns values into nodes.
type representer struct {
	DumpOptions
	walk    value.Walk
	seen    map[any]*node // by the collection's identity, so that one that appears twice gets an anchor
	anchors int32
}

type tupleIdentity struct {
	first  *any
	length int
}

func (r *representer) represent(v any) *node {
	switch v := v.(type) {
	case string:
		return &node{shape: textShape, text: v}
	case value.Bytes:
		return &node{shape: binaryShape, text: base64Lines(v)}
	case *value.List:
		return r.collection(v, node{shape: sequenceShape}, func() []any { return v.Items })
	case value.Tuple:
		if len(v) == 0 {
			return &node{shape: sequenceShape, flow: true}
		}
		return r.collection(tupleIdentity{&v[0], len(v)}, node{shape: sequenceShape}, func() []any { return v })
	case *value.Dict:
		if v == nil {
			return &node{shape: mappingShape, flow: true}
		}
		return r.collection(v, node{shape: mappingShape}, func() []any { return r.pairs(v, true) })
	case *value.Set:
		return r.collection(v, node{shape: mappingShape, set: true}, func() []any {
			return r.pairs(&v.Members, false)
		})
	}
	return &node{text: word(v)}
}

// collection makes the node of a list or a mapping, or returns the one that it already has.
func (r *representer) collection(identity any, n node, contents func() []any) *node {
	if known := r.seen[identity]; known != nil {
		if known.anchor == 0 {
			r.anchors++
			known.anchor = r.anchors
		}
		return known
	}
	if r.seen == nil {
		r.seen = map[any]*node{}
	}
	r.seen[identity] = &n
	items := contents()
	r.walk.Enter(len(items))
	n.children = make([]*node, len(items))
	simple := true
	for i, item := range items {
		n.children[i] = r.represent(item)
		simple = simple && n.children[i].shape <= textShape
	}
	r.walk.Leave()
	n.flow = len(items) == 0 || r.Flow == Flow || r.Flow == Auto && simple
	return &n
}

// pairs lists keys and values in turn. Keys that cannot be sorted keep their order.
func (r *representer) pairs(dict *value.Dict, withValues bool) []any {
	dict = dict.ForDump()
	keys := dict.Keys()
	if !r.Unsorted && (!dict.Ordered || r.SortOrdered) {
		if err := value.Sort(keys); err != nil {
			keys = dict.Keys()
		}
	}
	pairs := make([]any, 2*len(keys))
	for i, key := range keys {
		pairs[2*i] = key
		if withValues {
			pairs[2*i+1], _ = dict.Lookup(key)
		}
	}
	return pairs
}

// word spells a null, a boolean or a number.
func word(v any) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case bool:
		return strconv.FormatBool(v)
	case int, *big.Int:
		return value.Str(v)
	case float64:
		text := value.Repr(v)
		switch {
		case math.IsNaN(v):
			return ".nan"
		case math.IsInf(v, 0):
			return strings.Replace(text, "inf", ".inf", 1)
		case !strings.Contains(text, "."):
			return strings.Replace(text, "e", ".0e", 1)
		}
		return text
	}
	return "NULL"
}

func base64Lines(data value.Bytes) string {
	const bytesPerLine = 57
	var text []byte
	for line := range slices.Chunk([]byte(data), bytesPerLine) {
		text = base64.StdEncoding.AppendEncode(text, line)
		text = append(text, '\n')
	}
	return string(text)
}
