package secrets

import (
	"strings"

	"formula/jinja/value"
)

// Value returns a copy of v with mask applied to every key and scalar in it.
func Value(v any, mask func(text string) string) any {
	return maskValue(&value.Walk{}, v, mask)
}

func maskValue(walk *value.Walk, v any, mask func(string) string) any {
	if dict, ok := v.(*value.Dict); ok {
		walk.Enter(dict.Len())
		defer walk.Leave()
		masked := value.WithCapacity(dict.Len())
		masked.Ordered = dict.Ordered
		for key, member := range dict.All() {
			masked.Set(maskKey(key, mask, masked), maskValue(walk, member, mask))
		}
		return masked
	}
	if items, ok := value.AsItems(v); ok {
		walk.Enter(len(items))
		defer walk.Leave()
		masked := value.NewList()
		for _, item := range items {
			masked.Append(maskValue(walk, item, mask))
		}
		return masked
	}
	return maskScalar(v, mask)
}

// maskKey keeps two keys apart that differ only in their secrets, or one's value would replace the other's.
func maskKey(key any, mask func(string) string, taken *value.Dict) any {
	masked := maskScalar(key, mask)
	for taken.Has(masked) {
		masked = value.Str(masked) + "*"
	}
	return masked
}

// maskScalar looks at numbers too: YAML makes one of a PIN that a template pasted.
func maskScalar(v any, mask func(string) string) any {
	if _, isFlag := v.(bool); isFlag || v == nil {
		return v
	}
	text := value.Str(v)
	masked := mask(text)
	if masked == text {
		return v
	}
	return masked
}

// Tag masks the ID and the name in a state's tag. While taken says that another state has the result, it adds to it.
func Tag(tag string, mask func(string) string, taken func(tag string) bool) string {
	const separator = "_|-"
	parts := strings.Split(tag, separator)
	for i := 1; i < len(parts)-1; i++ {
		parts[i] = mask(parts[i])
	}
	masked := strings.Join(parts, separator)
	for masked != tag && taken(masked) {
		masked = strings.Replace(masked, separator, separator+"*", 1)
	}
	return masked
}

// Return masks a state's result in Salt's shape. Its keys, order and times stay, even where a secret is as short as "1".
func Return(returned *value.Dict, mask func(string) string) *value.Dict {
	masked := returned.Copy()
	for key, member := range returned.All() {
		switch key {
		case "__run_num__", "start_time", "duration":
		case "changes":
			changes := Value(member, mask)
			maskOldValues(changes)
			masked.Set(key, changes)
		default:
			masked.Set(key, Value(member, mask))
		}
	}
	return masked
}

// Error returns an error of err's kind whose text is masked.
func Error(err error, mask func(string) string) error {
	if err == nil {
		return nil
	}
	text := mask(err.Error())
	if text == err.Error() {
		return err
	}
	return maskedError{text, err}
}

type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }
