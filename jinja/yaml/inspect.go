package yaml

import (
	"strings"

	syntax "gopkg.in/yaml.v3"
)

// Scalar is unquoted text that YAML reads as a number or a boolean.
type Scalar struct {
	Line  int
	Text  string
	Value any
	Key   string // of the mapping entry that holds it, directly or in a list
	IsKey bool
}

// TypedScalars lists the unquoted numbers and booleans of a document. One that does not parse has none.
func TypedScalars(text string) []Scalar {
	root, _ := parse(strings.TrimPrefix(text, "\uFEFF"))
	if root == nil {
		return nil
	}
	return appendScalars(nil, root, Scalar{})
}

func appendScalars(found []Scalar, n *syntax.Node, place Scalar) []Scalar {
	if k := kindOf(n.Value); isPlain(n) && k != textKind && k != nullKind {
		var err error
		if place.Value, err = (&loader{}).typed(k, n); err == nil {
			place.Line, place.Text = n.Line, n.Value
			found = append(found, place)
		}
	}
	for i, child := range n.Content {
		if n.Kind == syntax.MappingNode {
			place.Key, place.IsKey = n.Content[i-i%2].Value, i%2 == 0
		}
		found = appendScalars(found, child, place)
	}
	return found
}
