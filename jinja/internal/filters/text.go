package filters

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

func init() {
	addPlain("string", "Converts to text.", func(v any) (any, error) { return softText(v), nil })
	add("upper", "Converts to upper case.", textMethod("upper"))
	add("lower", "Converts to lower case.", textMethod("lower"))
	add("capitalize", "Puts the first character in upper case and the rest in lower.", textMethod("capitalize"))
	addText(asPrinted, "title", "Begins each word with a capital.", title)
	add("trim", "Strips white space, or given characters, from both ends.", trim)
	add("center", "Centres text in a given width.", center)
	addOn(asPrinted, "replace", "Replaces one piece of text with another.", replace)
	add("format", "Fills in a printf-style format.", format)
	add("indent", "Indents each line but the first.", indent)
	add("truncate", "Shortens text to a length, at a word's end, and marks the cut.", truncate)
	addText(asPrinted, "wordcount", "Counts the words.", wordCount)
	addText(asText, "contains_whitespace", "Says whether text has any white space.", func(text string) bool {
		return strings.ContainsFunc(text, unicode.IsSpace)
	})
	addText(asText, "to_snake_case", "Turns camelCase into snake_case.", snakeCase)
	addOn(asText, "to_camelcase", "Turns snake_case into camelCase.", camelCase)
}

func textMethod(name string) func(runtime, any, *none) (any, error) {
	return func(rt runtime, subject any, _ *none) (any, error) { return callMethod(rt, softText(subject), name) }
}

func trim(rt runtime, subject any, a *struct{ Chars any }) (any, error) {
	return callMethod(rt, softText(subject), "strip", a.Chars)
}

func center(rt runtime, subject any, a *struct {
	Width int `default:"80"`
}) (any, error) {
	return callMethod(rt, softText(subject), "center", a.Width)
}

func wordCount(text string) int {
	isSeparator := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	return len(strings.FieldsFunc(text, isSeparator))
}

func title(text string) string {
	startsWord := true
	return strings.Map(func(r rune) rune {
		convert := unicode.ToLower
		if startsWord {
			convert = unicode.ToUpper
		}
		startsWord = unicode.IsSpace(r) || strings.ContainsRune("-({[<", r)
		return convert(r)
	}, text)
}

func replace(rt runtime, text string, a *struct {
	Old   any `arg:",required"`
	New   any `arg:",required"`
	Count int `default:"-1"`
}) (any, error) {
	return callMethod(rt, text, "replace", value.Str(a.Old), value.Str(a.New), a.Count)
}

func format(_ runtime, subject any, a *call) (any, error) {
	if a.Keywords.Len() == 0 {
		return ops.Mod(softText(subject), value.Tuple(a.Positional))
	}
	if len(a.Positional) > 0 {
		return nil, errors.New("format takes positional or keyword arguments, not both")
	}
	return ops.Mod(softText(subject), a.Keywords)
}

func splitLines(rt runtime, text string) ([]string, error) {
	lines, err := callMethod(rt, text, "splitlines")
	return value.Strs(value.OneOrMany(lines)), err
}

func indent(rt runtime, subject any, a *struct {
	Width        any `default:"4"`
	First, Blank bool
}) (any, error) {
	text, err := asText(subject)
	if err != nil {
		return nil, err
	}
	margin, isText := value.AsText(a.Width)
	if !isText {
		spaces, err := ops.Mul(" ", a.Width)
		if err != nil {
			return nil, err
		}
		margin = value.Str(spaces)
	}
	lines, err := splitLines(rt, text+"\n")
	if len(text)+len(margin)*len(lines) > value.MaxBytes {
		return nil, value.ErrTooLong
	}
	var out strings.Builder
	out.Grow(len(text) + len(margin)*len(lines))
	for i, line := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		if i == 0 && a.First || i > 0 && (a.Blank || line != "") {
			out.WriteString(margin)
		}
		out.WriteString(line)
	}
	return ops.TextLike(subject, out.String()), err
}

func truncate(_ runtime, subject any, a *struct {
	Length    int `default:"255"`
	Killwords bool
	End       string `default:"..."`
	Leeway    int    `default:"5"`
}) (any, error) {
	room := a.Length - len([]rune(a.End))
	if room < 0 || a.Leeway < 0 {
		return nil, fmt.Errorf("the length must leave room for '%s', and the leeway cannot be negative", a.End)
	}
	if length, err := ops.Len(subject); err != nil || length-a.Leeway <= a.Length {
		return subject, err
	}
	text, err := asText(subject)
	if err != nil {
		return nil, err
	}
	text = string([]rune(text)[:room])
	if space := strings.LastIndexByte(text, ' '); space >= 0 && !a.Killwords {
		text = text[:space]
	}
	return ops.Add(ops.TextLike(subject, text), a.End)
}

func snakeCase(text string) string {
	var out strings.Builder
	runes := []rune(text)
	lowerAt := func(i int) bool { return i < len(runes) && unicode.IsLower(runes[i]) }
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && (lowerAt(i-1) || lowerAt(i+1)) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}

func camelCase(rt runtime, text string, a *struct{ Uppercamel bool }) (any, error) {
	words := strings.Split(text, "_")
	for i, word := range words {
		if i > 0 || a.Uppercamel {
			capitalized, err := callMethod(rt, word, "capitalize")
			if err != nil {
				return nil, err
			}
			words[i] = value.Str(capitalized)
		}
	}
	return strings.Join(words, ""), nil
}
