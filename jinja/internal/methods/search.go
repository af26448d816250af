package methods

import (
	"slices"
	"strings"
	"unicode/utf8"

	"formula/jinja/internal/lexer"
	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

func (c call) separator() string {
	separator := c.textArg(0)
	if separator == "" {
		c.fail("the separator is empty")
	}
	return separator
}

// split also serves as rsplit, by splitting the text reversed and reversing the result.
func split(c call) any {
	text := c.text()
	separator := ""
	limit := c.intArg(1, -1)
	if c.arg(0) != nil {
		separator = c.separator()
	}
	if c.name == "split" {
		return c.texts(splitText(text, separator, limit))
	}
	parts := splitText(reverseText(text), reverseText(separator), limit)
	for i, part := range parts {
		parts[i] = reverseText(part)
	}
	slices.Reverse(parts)
	return c.texts(parts)
}

// reverseText reverses text by characters, keeping bytes that are not UTF-8.
func reverseText(text string) string {
	reversed := make([]byte, len(text))
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		copy(reversed[len(text)-size:], text[:size])
		text = text[size:]
	}
	return string(reversed)
}

// splitText splits at most limit times. An empty separator stands for any run of white space.
func splitText(text, separator string, limit int) (parts []string) {
	if limit < 0 || limit > value.MaxItems {
		limit = value.MaxItems
	}
	if separator != "" {
		parts = strings.SplitN(text, separator, min(limit, strings.Count(text, separator))+1)
	}
	for separator == "" {
		text = strings.TrimLeftFunc(text, lexer.IsSpace)
		if text == "" {
			break
		}
		end := strings.IndexFunc(text, lexer.IsSpace)
		if end < 0 || len(parts) == limit {
			end = len(text)
		}
		parts = append(parts, text[:end])
		text = text[end:]
	}
	if len(parts) > value.MaxItems {
		value.Abort(value.ErrTooMany)
	}
	return parts
}

func partition(c call) any {
	text := c.text()
	separator := c.separator()
	i := strings.Index(text, separator)
	parts := []string{text, "", ""}
	if c.name == "rpartition" {
		i = strings.LastIndex(text, separator)
		parts = []string{"", "", text}
	}
	if i >= 0 {
		parts = []string{text[:i], separator, text[i+len(separator):]}
	}
	return value.Tuple(c.texts(parts).Items)
}

// window is the text between the start and end arguments. It is not ok when start is past the end.
func (c call) window() (text string, start int, ok bool) {
	if c.arg(1) == nil && c.arg(2) == nil {
		return c.text(), 0, true
	}
	length := must(ops.Len(c.self))
	text, _ = ops.RawText(must(ops.Slice(c.self, c.arg(1), c.arg(2), nil)))
	asked, _ := value.AsInt(c.arg(1))
	start = c.position(1, 0, length)
	return text, start, max(start, asked) <= c.position(2, length, length)
}

// affixTest makes startswith or endswith.
func affixTest(has func(text, affix string) bool) *Method {
	return &Method{1, "affix start end", func(c call) any {
		text, _, ok := c.window()
		affixes, isTuple := c.arg(0).(value.Tuple)
		if !isTuple {
			affixes = c.Positional[:1]
		}
		return slices.ContainsFunc(affixes, func(affix any) bool { return has(text, c.asText(affix)) }) && ok
	}}
}

// finder makes find or rfind, or with mustFind index or rindex.
func finder(index func(text, part string) int, mustFind bool) *Method {
	return &Method{1, "sub start end", func(c call) any {
		text, start, ok := c.window()
		if i := index(text, c.textArg(0)); ok && i >= 0 {
			return start + must(ops.Len(c.like(text[:i])))
		}
		if mustFind {
			c.fail("substring not found")
		}
		return -1
	}}
}

func countText(c call) any {
	if text, _, ok := c.window(); ok {
		return strings.Count(text, c.textArg(0))
	}
	return 0
}
