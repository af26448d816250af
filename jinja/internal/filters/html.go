package filters

import (
	"fmt"
	"html"
	"net/url"
	"strings"

	"formula/jinja/internal/library"
	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

func init() {
	addPlain("escape", "Escapes text for HTML, unless it is markup already.", func(v any) (any, error) {
		return ops.Escape(v), nil
	})
	library.Filters.Alias("e", "escape")
	addText(asPrinted, "forceescape", "Escapes text for HTML, even if it is markup.", func(text string) any {
		return ops.Escape(text)
	})
	addText(asPrinted, "safe", "Marks text as needing no HTML escaping.", func(text string) any {
		return value.Markup(text)
	})
	addText(asPrinted, "striptags", "Removes HTML tags and squeezes white space.", func(text string) string {
		text = removeBetween(removeBetween(text, "<!--", "-->"), "<", ">")
		return html.UnescapeString(strings.Join(strings.Fields(text), " "))
	})
	addOn(asDict, "xmlattr", "Writes a dict as XML attributes.", xmlAttributes)
	addPlain("urlencode", "Quotes text for a URL's path, or a dict or pairs as a query.", urlencode)
}

func removeBetween(text, opening, closing string) string {
	var out strings.Builder
	for {
		start := strings.Index(text, opening)
		_, after, closed := strings.Cut(text[max(start, 0):], closing)
		if start < 0 || !closed {
			return out.String() + text
		}
		out.WriteString(text[:start])
		text = after
	}
}

func xmlAttributes(_ runtime, dict *value.Dict, a *struct {
	Autospace bool `default:"true"`
}) (any, error) {
	var out strings.Builder
	for key, item := range dict.All() {
		if _, undefined := item.(*value.Undefined); undefined || item == nil {
			continue
		}
		if name, ok := value.AsText(key); !ok || strings.ContainsAny(name, " \t\n\r\f\v/>=") {
			return nil, fmt.Errorf("%s cannot be an attribute's name", value.Repr(key))
		}
		if out.Len() > 0 || a.Autospace {
			out.WriteByte(' ')
		}
		fmt.Fprintf(&out, `%s="%s"`, ops.Escape(key), ops.Escape(item))
	}
	return out.String(), nil
}

func queryEscape(v any) string {
	text, ok := ops.RawText(v)
	if !ok {
		text = value.Str(v)
	}
	return url.QueryEscape(text)
}

func urlencode(subject any) (any, error) {
	if !isCollection(subject) {
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(queryEscape(subject)), nil
	}
	pairs, err := value.Iterate(subject)
	if err != nil {
		return nil, err
	}
	if dict, ok := subject.(*value.Dict); ok {
		pairs = pairsOf(dict)
	}
	fields, err := mapItems(pairs, func(pair any) (string, error) {
		halves, err := value.Iterate(pair)
		if err != nil || len(halves) != 2 {
			return "", wrongType("a pair", pair)
		}
		return queryEscape(halves[0]) + "=" + queryEscape(halves[1]), nil
	})
	return strings.Join(fields, "&"), err
}
