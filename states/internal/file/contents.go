package file

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/source"
)

// Inline is the arguments that give a file's content without a source.
type Inline struct {
	Contents          any
	ContentsPillar    any
	ContentsGrains    any
	ContentsNewline   bool   `default:"true"`
	ContentsDelimiter string `default:":"`
	AllowEmpty        bool   `default:"true"`
	Encoded
}

// inlineContent is nil if the state has none.
func (m *managedArgs) inlineContent(env *states.Env) (*source.File, error) {
	given, err := m.givenContents(env)
	switch {
	case err != nil || given == nil:
		return nil, err
	case !m.AllowEmpty && !value.Truth(given):
		return nil, errors.New("the contents are empty, and allow_empty is False")
	}
	if raw, ok := given.(value.Bytes); ok && (m.Encoding != "" || !utf8.ValidString(string(raw))) {
		if m.IsOn() {
			return nil, errors.New("the contents are binary data, which cannot be a template")
		}
		return source.Inline(string(raw)), nil
	}
	text, err := m.asLines(given)
	if err != nil {
		return nil, err
	}
	content, err := m.Render(env, source.Inline(text), nil)
	if err != nil {
		return nil, err
	}
	return m.encode(content)
}

func (m *managedArgs) givenContents(env *states.Env) (any, error) {
	const names = "'contents', 'contents_pillar', or 'contents_grains'"
	count := 0
	for _, given := range []any{m.Contents, m.ContentsPillar, m.ContentsGrains} {
		if given != nil {
			count++
		}
	}
	switch {
	case count == 0:
		return nil, nil
	case value.Truth(m.Source):
		return nil, errors.New("'source' cannot be used in combination with " + names)
	case m.keepsMode():
		return nil, errors.New("Mode preservation cannot be used in combination with " + names)
	case count > 1:
		return nil, errors.New("Only one of " + names + " is permitted")
	case m.ContentsPillar != nil:
		return m.lookUp(env.Pillar, "Pillar", m.ContentsPillar)
	case m.ContentsGrains != nil:
		return m.lookUp(env.Grains, "Grain", m.ContentsGrains)
	}
	return m.Contents, nil
}

// lookUp returns the value of one key, or those of a list of keys as lines.
func (i Inline) lookUp(data *value.Dict, noun string, keys any) (any, error) {
	var found []any
	for _, key := range value.OneOrMany(keys) {
		v, ok := merge.TraverseKey(data, key, i.ContentsDelimiter)
		if !ok {
			return nil, fmt.Errorf("%s %s does not exist", noun, value.Str(key))
		}
		if v == nil {
			return nil, fmt.Errorf("%s %s has no value", noun, value.Str(key))
		}
		found = append(found, v)
	}
	if _, isList := value.AsItems(keys); isList {
		return strings.Join(value.Strs(found), "\n"), nil
	}
	return found[0], nil
}

// asLines ends every line with a newline, whatever ended it. An empty item of a list makes no line.
func (i Inline) asLines(given any) (string, error) {
	if raw, ok := given.(value.Bytes); ok {
		given = string(raw)
	}
	parts := value.OneOrMany(given)
	if len(parts) == 0 {
		return "", errors.New("the contents are an empty list: give text, or a list of lines")
	}
	var text strings.Builder
	for _, part := range parts {
		for _, line := range value.SplitLines(value.Str(part), false) {
			text.WriteString(line)
			text.WriteByte('\n')
		}
	}
	if !i.ContentsNewline {
		return strings.TrimRight(text.String(), "\n"), nil
	}
	return text.String(), nil
}
