package yaml

import (
	"errors"
	"io"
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
		place.Value, err = (&loader{}).typed(k, n)
		if err == nil {
			place.Line = n.Line
			place.Text = n.Value
			found = append(found, place)
		}
	}
	for i, child := range n.Content {
		if n.Kind == syntax.MappingNode {
			place.Key = n.Content[i-i%2].Value
			place.IsKey = i%2 == 0
		}
		found = appendScalars(found, child, place)
	}
	return found
}

// Validate checks the syntax of text that is meant for another program, and so may hold several documents and any tag.
func Validate(text string) error {
	text = strings.TrimPrefix(text, "\uFEFF")
	err := validate(text)
	if err != nil && validate(mask(text)) == nil {
		return nil
	}
	return err
}

func validate(text string) error {
	decoder := syntax.NewDecoder(strings.NewReader(text))
	for {
		err := decoder.Decode(new(syntax.Node))
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return syntaxError(text, err)
		}
	}
}
