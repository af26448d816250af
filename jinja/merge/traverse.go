package merge

import (
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/jinja/yaml"
)

// Traverse follows a path such as a:b:0:c into dicts and lists. The value found is shared.
// An empty delimiter is a colon.
func Traverse(data any, path, delimiter string) (any, bool) {
	if delimiter == "" {
		delimiter = ":"
	}
	for more := true; more; {
		var name string
		var found bool
		name, path, more = strings.Cut(path, delimiter)
		data, found = byName(data, name)
		if !found {
			return nil, false
		}
	}
	return data, true
}

// TraverseKey is Traverse for a path as a template may give it: text, a list of keys, or one key.
func TraverseKey(data, path any, delimiter string) (any, bool) {
	if text, ok := value.AsText(path); ok {
		return Traverse(data, text, delimiter)
	}
	keys, ok := value.AsItems(path)
	if !ok {
		keys = []any{path}
	}
	for _, key := range keys {
		data, ok = byKey(data, key)
		if !ok {
			return nil, false
		}
	}
	return data, true
}

func byKey(data, key any) (any, bool) {
	if name, ok := value.AsText(key); ok {
		return byName(data, name)
	}
	if dict, ok := data.(*value.Dict); ok && value.Hashable(key) {
		return dict.Lookup(key)
	}
	items, isList := value.AsItems(data)
	if index, ok := value.AsInt(key); ok && isList {
		return byIndex(items, index)
	}
	return nil, false
}

func byName(data any, name string) (any, bool) {
	switch data := data.(type) {
	case *value.Dict:
		if v, found := data.LookupText(name); found {
			return v, true
		}
		if key, ok := typedKey(name); ok {
			return data.Lookup(key)
		}
	case *value.List:
		if index, err := strconv.Atoi(strings.TrimSpace(name)); err == nil {
			return byIndex(data.Items, index)
		}
		return inAnyDict(data.Items, name)
	}
	return nil, false
}

// byIndex prefers a dict among the items that has the number as a key.
func byIndex(items []any, index int) (any, bool) {
	if v, found := inAnyDict(items, index); found {
		return v, true
	}
	if index < 0 {
		index += len(items)
	}
	if index < 0 || index >= len(items) {
		return nil, false
	}
	return items[index], true
}

func inAnyDict(items []any, key any) (any, bool) {
	for _, item := range items {
		if dict, ok := item.(*value.Dict); ok {
			if v, found := dict.Lookup(key); found {
				return v, true
			}
		}
	}
	return nil, false
}

// typedKey is the key that name would have become in YAML, if that may differ from name.
// Many lookups miss, so an ordinary word must not cost a YAML parse.
func typedKey(name string) (any, bool) {
	switch name {
	case "":
		return nil, false
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON",
		"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF", "None", "null", "Null", "NULL":
	default:
		if strings.IndexByte(`+-.0123456789~"' `, name[0]) < 0 {
			return nil, false
		}
	}
	key := yaml.Argument(name)
	return key, value.Hashable(key)
}
