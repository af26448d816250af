// Package yaml reads and writes YAML as Salt does: YAML 1.1, with no octal numbers, no dates and no repeated keys.
package yaml

import (
	"errors"
	"strings"

	syntax "gopkg.in/yaml.v3"

	"formula/jinja/diag"
	"formula/jinja/value"
)

// LoadOptions adjust Load. The zero value reads as Salt reads an SLS file.
type LoadOptions struct {
	// File is named in errors.
	File string
	// Origin, if set, gives each dict key its origin.
	Origin func(line int) diag.Position
	// Unordered makes plain dicts, as the load_yaml filter does.
	Unordered bool
	// Plain reads standard YAML 1.1: dicts are plain, 010 is octal, and the last of two equal keys wins.
	Plain bool
}

// maxExpansion bounds the values that a document's aliases stand for, since a few lines can name billions.
// It is as many as any later walk over the data may visit.
const maxExpansion = value.MaxItems

// Load reads the one document in text. An empty one is nil. Errors are *diag.Error, with a line of text.
func Load(text string, o LoadOptions) (any, error) {
	body := strings.TrimPrefix(text, "\uFEFF")
	if len(body) > 4*pieceSize && o.Origin == nil { // pieces know no line numbers
		if data, ok := (&loader{LoadOptions: o}).inPieces(body, pieceSize); ok {
			return data, nil
		}
	}
	data, err := (&loader{LoadOptions: o}).document(body)
	if located, ok := errors.AsType[*diag.Error](err); ok {
		located.File = o.File
		located.Source = diag.LineOf(text, located.Line)
	}
	return data, err
}

// loader builds values from yaml.v3's nodes.
type loader struct {
	LoadOptions
	anchors  map[string]*anchor
	depth    int
	inFlow   bool
	values   int // built so far, counting an alias as all that it stands for
	expanded int // the part of values that came from aliases
}

type anchor struct {
	node  *syntax.Node
	value any
	size  int // 0 until the value is complete
}

func errorAt(line int, format string, args ...any) error {
	return diag.Errorf(diag.Position{Line: line}, format, args...)
}

func (l *loader) document(text string) (any, error) {
	root, err := parse(text)
	if root == nil {
		return nil, err
	}
	return l.root(root, text)
}

// root builds the value of a parsed text.
func (l *loader) root(root *syntax.Node, text string) (any, error) {
	if !l.Plain && hasNoBreakSpace(text) {
		if err := refuseNoBreakSpaces(root, nil); err != nil {
			return nil, err
		}
	}
	if strings.Contains(text, "!") {
		(&bareTags{text: text}).markAsText(root)
	}
	return l.build(root)
}

func (l *loader) build(n *syntax.Node) (any, error) {
	if n.Kind == syntax.AliasNode {
		return l.anchored(n.Alias, n.Line)
	}
	if n.Anchor != "" {
		return l.anchored(n, n.Line)
	}
	return l.construct(n)
}

// anchored builds a node that has an anchor once, and shares it with every later use.
func (l *loader) anchored(n *syntax.Node, usedAt int) (_ any, err error) {
	known := l.anchors[n.Anchor]
	switch {
	case known == nil:
		if l.anchors == nil {
			l.anchors = map[string]*anchor{}
		}
		known = &anchor{node: n}
		l.anchors[n.Anchor] = known
		before := l.values
		known.value, err = l.construct(n)
		if err != nil {
			return nil, err
		}
		known.size = l.values - before
		value.Anchor(known.value)
		return known.value, nil
	case known.node != n:
		first := min(n.Line, known.node.Line)
		second := max(n.Line, known.node.Line)
		return nil, errorAt(second, "found duplicate anchor '&%s'; the first is on line %d", n.Anchor, first)
	case known.size == 0:
		return nil, errorAt(usedAt, "the alias '*%s' is inside its own anchor", n.Anchor)
	}
	l.values += known.size
	return known.value, l.expand(known.size, usedAt)
}

// expand counts the values that an alias stands for against the limit.
func (l *loader) expand(values, line int) error {
	l.expanded += values
	if l.expanded > maxExpansion {
		return errorAt(line, "aliases expand to more than the limit of %d values", maxExpansion)
	}
	return nil
}

func (l *loader) construct(n *syntax.Node) (any, error) {
	l.values++
	if n.Kind == syntax.ScalarNode {
		return l.scalar(n)
	}
	l.depth++
	if l.depth > value.MaxDepth {
		return nil, errorAt(n.Line, "%w", errTooDeep)
	}
	outer := l.inFlow
	l.inFlow = outer || n.Style&syntax.FlowStyle != 0
	data, err := l.collection(n)
	l.depth--
	l.inFlow = outer
	if err != nil || n.Style&syntax.TaggedStyle == 0 {
		return data, err
	}
	return taggedCollection(n, data)
}

func (l *loader) collection(n *syntax.Node) (_ any, err error) {
	if n.Kind == syntax.MappingNode {
		return l.mapping(n)
	}
	items := make([]any, len(n.Content))
	for i, child := range n.Content {
		items[i], err = l.item(child)
		if err != nil {
			return nil, err
		}
	}
	return &value.List{Items: items}, nil
}

// item builds a node that no colon follows. Salt refuses [a:] and {a:, b: 1}, where the parser sees the text "a:".
func (l *loader) item(n *syntax.Node) (any, error) {
	if l.inFlow && endsInColon(n) {
		return nil, strayColon(n)
	}
	return l.build(n)
}

func isPlain(n *syntax.Node) bool { return n.Kind == syntax.ScalarNode && n.Style == 0 }

func endsInColon(n *syntax.Node) bool { return isPlain(n) && strings.HasSuffix(n.Value, ":") }

func strayColon(n *syntax.Node) error {
	return errorAt(n.Line, "found unexpected ':'; put a space after it, or quote the text")
}
