package yaml

import (
	"errors"
	"fmt"
	"io"
	"strings"

	syntax "gopkg.in/yaml.v3"

	"formula/jinja/value"
)

var errTooDeep = fmt.Errorf("the YAML is nested more than the limit of %d levels deep", value.MaxDepth)

// parse returns the root node of the document in text, or nil if there is none.
func parse(text string) (*syntax.Node, error) {
	root, err := parseDocument(text)
	if refusal, ok := errors.AsType[*parserError](err); ok {
		return nil, syntaxError(refusal.text, refusal.error)
	}
	return root, err
}

// parserError is yaml.v3's own error, with the text that it was given.
// Finding the right line is costly, so that is left to syntaxError.
type parserError struct {
	error
	text string
}

// parseDocument parses text. If that fails, it masks the syntax that only Salt accepts, and tries again.
func parseDocument(text string) (*syntax.Node, error) {
	root, err := parseStrictly(text)
	if err == nil {
		return root, nil
	}
	masked := mask(text)
	if masked == text {
		return nil, err
	}
	root, err = parseStrictly(masked)
	if root != nil {
		unmask(root)
	}
	return root, err
}

func parseStrictly(text string) (*syntax.Node, error) {
	decoder := syntax.NewDecoder(strings.NewReader(text))
	var first, second syntax.Node
	err := decoder.Decode(&first)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err == nil {
		err = decoder.Decode(&second)
	}
	switch {
	case err == nil:
		return nil, errorAt(second.Line, "expected a single document, but found another")
	case errors.Is(err, io.EOF):
		return first.Content[0], nil
	}
	return nil, &parserError{err, text}
}
