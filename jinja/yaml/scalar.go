package yaml

import (
	"encoding/base64"
	"strings"

	syntax "gopkg.in/yaml.v3"

	"formula/jinja/value"
)

// kind is the type that YAML 1.1 gives to unquoted text.
type kind int

const (
	textKind kind = iota
	nullKind
	trueKind
	falseKind
	intKind
	floatKind
	reservedKind // << and =, which have a meaning only as keys
)

func kindOf(text string) kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nullKind
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return trueKind
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return falseKind
	case "<<", "=":
		return reservedKind
	}
	if first := text[0]; first >= '+' && first <= '9' {
		return numberKind(text)
	}
	return textKind
}

func (l *loader) scalar(n *syntax.Node) (any, error) {
	switch {
	case n.Style == 0:
		return l.typed(kindOf(n.Value), n)
	case n.Style&syntax.TaggedStyle != 0:
		return l.taggedScalar(n)
	}
	return n.Value, nil
}

func (l *loader) typed(k kind, n *syntax.Node) (any, error) {
	var number any
	var ok bool
	switch k {
	case textKind:
		return n.Value, nil
	case nullKind:
		return nil, nil
	case trueKind, falseKind:
		return k == trueKind, nil
	case reservedKind:
		return nil, errorAt(n.Line, "a lone %s has a special meaning in YAML; quote it", n.Value)
	case intKind:
		number, ok = parseInt(n.Value, l.Plain)
	case floatKind:
		number, ok = parseFloat(n.Value)
	}
	if !ok {
		return nil, errorAt(n.Line, "found a number that cannot be read; quote it if it is text")
	}
	return number, nil
}

func (l *loader) taggedScalar(n *syntax.Node) (any, error) {
	switch n.Tag {
	case "!!str", "!!python/unicode", "!!timestamp":
		return n.Value, nil
	case "!!null":
		return nil, nil
	case "!!int":
		return l.typed(intKind, n)
	case "!!float":
		return l.typed(floatKind, n)
	case "!!bool":
		if k := kindOf(strings.ToLower(n.Value)); k == trueKind || k == falseKind {
			return l.typed(k, n)
		}
		return nil, errorAt(n.Line, "the value of !!bool must be true or false")
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(n.Value), ""))
		if err != nil {
			return nil, errorAt(n.Line, "the value of !!binary is not base64: %w", err)
		}
		return value.Bytes(data), nil
	}
	return nil, errorAt(n.Line,
		"could not determine a constructor for the tag '%s'; quote text that begins with '!'", n.Tag)
}
