package yaml

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"

	syntax "gopkg.in/yaml.v3"

	"formula/jinja/diag"
	"formula/jinja/value"
)

var errTooDeep = fmt.Errorf("the YAML is nested more than the limit of %d levels deep", value.MaxDepth)

// parse returns the root node of the document in text, or nil if there is none.
func parse(text string) (*syntax.Node, error) {
	root, err := parseStrictly(text)
	if err == nil {
		return root, nil
	}
	masked := mask(text)
	if masked == text {
		return nil, err
	}
	if root, err = parseStrictly(masked); root != nil {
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
	return nil, syntaxError(decoder, text, err)
}

func syntaxError(decoder *syntax.Decoder, text string, err error) error {
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(problem, "line ") {
		_, problem, _ = strings.Cut(problem, ": ")
	}
	if line, r := firstUnreadable(text); line > 0 && (strings.Contains(problem, "control char") || strings.Contains(problem, "UTF-8") || strings.Contains(problem, "Unicode char") && r == utf8.RuneError) {
		if r == utf8.RuneError {
			return errorAt(line, "the text is not UTF-8")
		}
		return errorAt(line, "found the control character %U, which YAML allows only as an escape in double quotes", r)
	}
	last := strings.Count(strings.TrimRight(text, "\r\n"), "\n") + 1
	line := min(parserLine(decoder, "parser", "problem_mark"), last)
	start := min(parserLine(decoder, "parser", "context_mark"), last)
	switch {
	case strings.HasPrefix(problem, "exceeded max depth"):
		return errorAt(line, "%w", errTooDeep)
	case strings.HasPrefix(problem, "unknown anchor"):
		return errorAt(parserLine(decoder, "event", "start_mark"), "%s; quote text that begins with '*'", problem)
	case problem == "could not find expected ':'":
		return errorAt(start, "%s", problem)
	case problem == "found unexpected end of stream":
		return errorAt(start, "the quote that opens on this line is never closed")
	case strings.Contains(problem, "cannot start any token") && strings.HasPrefix(strings.TrimLeft(diag.LineOf(text, line), " -"), "\t"):
		return errorAt(line, "illegal tab character; indent with spaces")
	case strings.HasPrefix(problem, "did not find expected") && start < line:
		return errorAt(line, "%s, in the collection that begins on line %d", problem, start)
	}
	return errorAt(line, "%s", problem)
}

// parserLine reads a position from yaml.v3's private state. Its messages give only the line where the
// enclosing collection began, which for an SLS file is often the first.
func parserLine(decoder *syntax.Decoder, holder, mark string) int {
	field := reflect.ValueOf(decoder)
	for _, name := range [...]string{"parser", holder, mark, "line"} {
		if field = reflect.Indirect(field).FieldByName(name); !field.IsValid() {
			return 0
		}
	}
	return int(field.Int()) + 1
}

// firstUnreadable finds a character that YAML forbids, or a byte that is not UTF-8. The line is 0 if there is none.
func firstUnreadable(text string) (line int, found rune) {
	for i, r := range text {
		control := r < ' ' && r != '\t' && r != '\n' && r != '\r' || r >= 0x7f && r < 0xa0 && r != 0x85 || r == 0xfffe || r == 0xffff
		if control || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD") {
			return strings.Count(text[:i], "\n") + 1, r
		}
	}
	return 0, 0
}
