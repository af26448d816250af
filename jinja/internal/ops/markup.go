package ops

import (
	"strings"
	"sync"

	"formula/jinja/value"
)

var htmlEscaper = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "'", "&#39;", `"`, "&#34;")
})

// Escape makes v safe in HTML. Markup is safe already.
func Escape(v any) value.Markup {
	if markup, ok := v.(value.Markup); ok {
		return markup
	}
	return value.Markup(htmlEscaper().Replace(value.Str(v)))
}

func isMarkup(v any) bool {
	_, ok := v.(value.Markup)
	return ok
}

// RawText returns the content of a string, Markup or Bytes.
func RawText(v any) (string, bool) {
	if data, ok := v.(value.Bytes); ok {
		return string(data), true
	}
	return value.AsText(v)
}

// TextLike gives text the type of model: Markup, Bytes or string.
func TextLike(model any, text string) any {
	switch model.(type) {
	case value.Markup:
		return value.Markup(text)
	case value.Bytes:
		return value.Bytes(text)
	}
	return text
}
