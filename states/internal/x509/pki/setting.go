package pki

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"formula/jinja/value"
)

// item is one entry of an extension's setting: a word, or a KEY:VALUE pair.
type item struct {
	key   string
	value any // nil for a word
}

func (i item) text() string {
	if i.value == nil {
		return ""
	}
	return value.Str(i.value)
}

// readSetting brings an extension's three spellings to one: OpenSSL's text, a list, and a mapping.
func readSetting(given any) (items []item, critical bool) {
	entries := value.OneOrMany(given)
	if text, isText := value.AsText(given); isText {
		text, critical = strings.CutPrefix(strings.TrimSpace(text), "critical")
		entries = value.ListOf(strings.Split(text, ",")).Items
	}
	for _, entry := range entries {
		for _, next := range itemsOf(entry) {
			if next.key == "critical" {
				critical = next.value == nil || value.Truth(next.value)
			} else if next.key != "" {
				items = append(items, next)
			}
		}
	}
	return items, critical
}

func itemsOf(entry any) []item {
	mapping, isMapping := entry.(*value.Dict)
	if !isMapping {
		key, text, isPair := strings.Cut(value.Str(entry), ":")
		if !isPair {
			return []item{{key: strings.TrimSpace(key)}}
		}
		return []item{{strings.TrimSpace(key), strings.TrimSpace(text)}}
	}
	var items []item
	for key, v := range mapping.All() {
		items = append(items, item{value.Str(key), v})
	}
	return items
}

// words lists the keys of items, which may also have blanks between them. A mapping may turn one off.
func words(items []item) []string {
	var all []string
	for _, i := range items {
		if i.value != false {
			all = append(all, strings.Fields(i.key)...)
		}
	}
	return all
}

func encodeCount(given any) ([]byte, error) {
	count, ok := new(big.Int).SetString(value.Str(given), 10)
	if !ok || count.Sign() < 0 {
		return nil, fmt.Errorf("'%s' is no count", value.Str(given))
	}
	return encodeInteger(count), nil
}

// ShortenKeys returns the arguments with each older spelling of a name's attribute or an extension replaced.
func ShortenKeys(arguments *value.Dict) *value.Dict {
	short := value.NewDict()
	for key, v := range arguments.All() {
		short.Set(shortKey(value.Str(key)), v)
	}
	return short
}

func shortKey(key string) string {
	for _, known := range attributeTypes {
		if slices.Contains(known.longKeys, key) {
			return known.key
		}
	}
	for _, known := range extensionTypes {
		if key == known.title {
			return known.key
		}
	}
	if key == "issuserAltName" { // as Salt once spelled it
		return "issuerAltName"
	}
	return key
}

// IsNameKey says whether an argument is an attribute of a name.
func IsNameKey(key string) bool {
	return slices.ContainsFunc(attributeTypes, func(known attributeType) bool { return known.key == key })
}

// IsExtensionKey says whether an argument is an extension.
func IsExtensionKey(key string) bool {
	return slices.ContainsFunc(extensionTypes, func(known extensionType) bool { return known.key == key })
}
