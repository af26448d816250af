package diff

import (
	stdjson "encoding/json"
	"slices"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/present/secrets"
	"formula/jinja/json"
	"formula/jinja/value"
)

// Argument is a value that differs. Key is a path such as context:port. Old or New is nil where that side has none.
type Argument struct {
	Key string `json:"key"`
	Old *Value `json:"old,omitempty"`
	New *Value `json:"new,omitempty"`
}

// Value is a masked value.
type Value struct{ data any }

// String is the value as JSON on one line, which is YAML too.
func (v *Value) String() string {
	text, err := json.Dump(v.data, json.Options{Default: func(odd any) (any, error) { return value.Str(odd), nil }})
	if err != nil {
		return value.Repr(v.data)
	}
	return text
}

// MarshalJSON writes as text what JSON has no form for, such as NaN.
func (v *Value) MarshalJSON() ([]byte, error) {
	if text := []byte(v.String()); stdjson.Valid(text) {
		return text, nil
	}
	return stdjson.Marshal(v.String())
}

func (c *comparison) compareArguments(old, new *state) []Argument {
	var all []Argument
	for _, key := range keysOf(old.arguments, new.arguments) {
		name := value.Str(key)
		if isImplied(name, old, new) {
			continue
		}
		before := entry(old.arguments, key)
		after := entry(new.arguments, key)
		if (old.hidden || new.hidden) && !c.ShowHidden && mayHoldContent(name) {
			if !same(before, after) {
				all = append(all, Argument{c.Mask(name), withheld(before), withheld(after)})
			}
			continue
		}
		all = c.appendDifferences(all, c.Mask(shownKey(name)), before, after)
	}
	return all
}

// isImplied says whether the state's heading or its file's diff already tells what the argument would.
func isImplied(key string, old, new *state) bool {
	isAdded := old.arguments == nil
	switch key {
	case "contents", "dataset":
		return len(new.files) > 0 && (isAdded || len(old.files) > 0)
	case "name", "fun", "__sls__", "__env__":
		return isAdded
	}
	return false
}

func shownKey(key string) string {
	switch key {
	case "fun":
		return "function"
	case "__sls__":
		return "sls"
	case "__env__":
		return "environment"
	}
	return key
}

// mayHoldContent errs on the side of hiding, since any extra argument is a template's variable.
func mayHoldContent(key string) bool {
	harmless := []string{
		"name", "source", "template", "user", "group", "mode", "dir_mode", "file_mode", "makedirs", "show_changes",
		"show_diff",
	}
	return !compile.IsKeyword(key) && !slices.Contains(harmless, key)
}

func withheld(v *Value) *Value {
	if v == nil {
		return nil
	}
	return &Value{secrets.Placeholder}
}

// appendDifferences goes into mappings, so that one changed key of a large context is shown alone.
func (c *comparison) appendDifferences(all []Argument, path string, old, new *Value) []Argument {
	if same(old, new) {
		return all
	}
	if old != nil && new != nil {
		before, _ := old.data.(*value.Dict)
		after, _ := new.data.(*value.Dict)
		if before != nil && after != nil {
			for _, key := range keysOf(before, after) {
				inner := path + ":" + c.Mask(value.Str(key))
				all = c.appendDifferences(all, inner, entry(before, key), entry(after, key))
			}
			return all
		}
	}
	return append(all, Argument{path, c.masked(old), c.masked(new)})
}

func (c *comparison) masked(v *Value) *Value {
	if v == nil {
		return nil
	}
	return &Value{secrets.Value(v.data, c.Mask)}
}

func entry(dict *value.Dict, key any) *Value {
	if data, ok := dict.Lookup(key); ok {
		return &Value{data}
	}
	return nil
}

// same tells 1 from True and from 1.0, which Python holds equal and a template writes differently.
func same(old, new *Value) bool {
	if old == nil || new == nil {
		return old == new
	}
	if before, ok := old.data.(*value.Dict); ok {
		after, ok := new.data.(*value.Dict)
		return ok && !slices.ContainsFunc(keysOf(before, after), func(key any) bool {
			return !same(entry(before, key), entry(after, key))
		})
	}
	if before, ok := value.AsItems(old.data); ok {
		after, ok := value.AsItems(new.data)
		return ok && slices.EqualFunc(before, after, func(a, b any) bool { return same(&Value{a}, &Value{b}) })
	}
	return value.Repr(old.data) == value.Repr(new.data)
}

func keysOf(old, new *value.Dict) []any {
	removed := slices.DeleteFunc(slices.Clone(old.Keys()), new.Has)
	return append(removed, new.Keys()...)
}
