package methods

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"formula/jinja/internal/lexer"
	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

// textMethods serve str, Markup and bytes.
var textMethods = table{
	"split":      {0, "sep maxsplit", split},
	"rsplit":     {0, "sep maxsplit", split},
	"splitlines": {0, "keepends", splitLines},
	"partition":  {1, "sep", partition},
	"rpartition": {1, "sep", partition},
	"join":       {1, "iterable", join},
	"replace":    {2, "old new count", replace},
	"format":     {0, "*", func(c call) any { return must(ops.Format(c.self, c.Args)) }},
	"format_map": {1, "mapping", formatMap},
	"translate":  {1, "table", translate},
	"maketrans":  {1, "from to delete", makeTranslation},

	"strip":        stripper(strings.TrimFunc),
	"lstrip":       stripper(strings.TrimLeftFunc),
	"rstrip":       stripper(strings.TrimRightFunc),
	"removeprefix": {1, "prefix", func(c call) any { return c.like(strings.TrimPrefix(c.text(), c.textArg(0))) }},
	"removesuffix": {1, "suffix", func(c call) any { return c.like(strings.TrimSuffix(c.text(), c.textArg(0))) }},

	"startswith": affixTest(strings.HasPrefix),
	"endswith":   affixTest(strings.HasSuffix),
	"find":       finder(strings.Index, false),
	"rfind":      finder(strings.LastIndex, false),
	"index":      finder(strings.Index, true),
	"rindex":     finder(strings.LastIndex, true),
	"count":      {1, "sub start end", countText},

	"lower":      converter(lower),
	"upper":      converter(upper),
	"casefold":   converter(fold),
	"capitalize": converter(capitalize),
	"title":      converter(title),
	"swapcase":   converter(swapCase),

	"ljust":      padder(func(int, int) int { return 0 }),
	"rjust":      padder(func(missing, _ int) int { return missing }),
	"center":     padder(func(missing, width int) int { return missing/2 + missing&width&1 }),
	"zfill":      {1, "width", zeroFill},
	"expandtabs": {0, "tabsize", expandTabs},

	"isalpha":   everyRune(unicode.IsLetter, false),
	"isalnum":   everyRune(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }, false),
	"isdecimal": everyRune(unicode.IsDigit, false),
	"isdigit": everyRune(func(r rune) bool {
		return unicode.IsDigit(r) || strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", r)
	}, false),
	"isnumeric":    everyRune(unicode.IsNumber, false),
	"isspace":      everyRune(lexer.IsSpace, false),
	"isascii":      everyRune(func(r rune) bool { return r < utf8.RuneSelf }, true),
	"isprintable":  everyRune(unicode.IsPrint, true),
	"isidentifier": {0, "", isIdentifier},
	"islower":      casedAs(lower),
	"isupper":      casedAs(upper),
	"istitle":      casedAs(title),

	"encode": {0, "encoding errors", encode},
	"decode": {0, "encoding errors", decode},
	"hex":    {0, "", hexadecimal},
}

func (c call) text() string {
	text, _ := ops.RawText(c.self)
	return text
}

// like gives text the type of the receiver.
func (c call) like(text string) any { return ops.TextLike(c.self, text) }

func (c call) texts(parts []string) *value.List {
	list := &value.List{Items: make([]any, len(parts))}
	for i, part := range parts {
		list.Items[i] = c.like(part)
	}
	return list
}

// asText refuses to mix bytes with text, as Python does.
func (c call) asText(v any) string {
	text, ok := ops.RawText(v)
	_, isBytes := v.(value.Bytes)
	if _, wantsBytes := c.self.(value.Bytes); !ok || isBytes != wantsBytes {
		c.wrongType(value.TypeName(c.self), v)
	}
	return text
}

func (c call) textArg(i int) string { return c.asText(c.arg(i)) }

// inserted returns v as text to put into the receiver. A receiver that is Markup has it escaped.
func (c call) inserted(v any) string {
	if _, ok := c.self.(value.Markup); ok {
		return string(ops.Escape(v))
	}
	return c.asText(v)
}

func checkSize(size int) {
	if size > value.MaxBytes {
		value.Abort(value.ErrTooLong)
	}
}

func splitLines(c call) any {
	keepEnds := value.Truth(c.arg(0))
	return c.texts(value.SplitLines(c.text(), keepEnds))
}

func join(c call) any {
	items := must(value.Iterate(c.arg(0)))
	separator := c.text()
	parts := make([]string, len(items))
	size := 0
	for i, item := range items {
		parts[i] = c.inserted(item)
		size += len(parts[i]) + len(separator)
	}
	checkSize(size)
	return c.like(strings.Join(parts, separator))
}

func replace(c call) any {
	text := c.text()
	old := c.textArg(0)
	replacement := c.inserted(c.arg(1))
	limit := c.intArg(2, -1)
	if count := strings.Count(text, old); limit < 0 || limit > count {
		limit = count
	}
	checkSize(len(text) + limit*(len(replacement)-len(old)))
	return c.like(strings.Replace(text, old, replacement, limit))
}

func (c call) dictArg(i int) *value.Dict {
	dict, ok := c.arg(i).(*value.Dict)
	if !ok {
		c.wrongType("a dict", c.arg(i))
	}
	return dict
}

func formatMap(c call) any { return must(ops.Format(c.self, value.Args{Keywords: c.dictArg(0)})) }

func translate(c call) any {
	var out strings.Builder
	for _, r := range c.text() {
		replacement, found := c.dictArg(0).Lookup(int(r))
		if code, ok := replacement.(int); ok {
			out.WriteRune(rune(code))
		} else if !found {
			out.WriteRune(r)
		} else if replacement != nil {
			out.WriteString(c.asText(replacement))
			checkSize(out.Len())
		}
	}
	return c.like(out.String())
}

func makeTranslation(c call) any {
	translation := value.NewDict()
	if !c.has(1) {
		for key, replacement := range c.dictArg(0).All() {
			if text, ok := key.(string); ok && utf8.RuneCountInString(text) == 1 {
				key = int([]rune(text)[0])
			}
			translation.Set(key, replacement)
		}
		return translation
	}
	from := []rune(c.textArg(0))
	to := []rune(c.textArg(1))
	if len(from) != len(to) {
		c.fail("the first two arguments must be of one length")
	}
	for i, r := range from {
		translation.Set(int(r), int(to[i]))
	}
	if c.has(2) {
		for _, r := range c.textArg(2) {
			translation.Set(int(r), nil)
		}
	}
	return translation
}

func stripper(trim func(string, func(rune) bool) string) *Method {
	return &Method{0, "chars", func(c call) any {
		if c.arg(0) == nil {
			return c.like(trim(c.text(), lexer.IsSpace))
		}
		chars := c.textArg(0)
		return c.like(trim(c.text(), func(r rune) bool { return strings.ContainsRune(chars, r) }))
	}}
}
