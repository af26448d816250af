package bind

import (
	"reflect"
	"strconv"
	"strings"

	"formula/jinja/value"
)

// assign converts v to the field's type. Errors name types, never values, which may be secrets.
func (p *Parameter) assign(target reflect.Value, v any) error {
	var wanted string
	switch field := target.FieldByIndex(p.field).Addr().Interface().(type) {
	case *any:
		*field = v
		return nil
	case *Optional:
		*field = Optional{Value: v, Given: true}
		return nil
	case *Ignored:
		return nil
	case *Unsupported:
		if p.isAtDefault(v) {
			return nil
		}
		return &Error{Message: "formula does not support the argument '" + p.Name + "'", Unsupported: true}
	default:
		if err := value.Defined(v); err != nil {
			return err
		}
		wanted = convert(field, v)
	}
	if wanted != "" {
		return errorf("the argument '%s' must be %s, not %s", p.Name, wanted, value.TypeName(v))
	}
	return nil
}

// convert stores v in field, or returns what kind of value was wanted.
func convert(field, v any) (wanted string) {
	ok := true
	switch field := field.(type) {
	case *bool:
		*field = value.Truth(v)
	case *string:
		wanted = "text"
		ok = unlessNone(field, v, toText)
	case *int:
		wanted = "a whole number"
		ok = unlessNone(field, v, toInt)
	case *float64:
		wanted = "a number"
		ok = unlessNone(field, v, toFloat)
	case **bool:
		pointerTo(field, v, func(v any) (bool, bool) { return value.Truth(v), true })
	case **string:
		wanted = "text"
		ok = pointerTo(field, v, toText)
	case **int:
		wanted = "a whole number"
		ok = pointerTo(field, v, toInt)
	case *[]any:
		*field = toItems(v)
	case *[]string:
		wanted = "text or a list of text"
		ok = unlessNone(field, v, toTexts)
	case **value.Dict:
		*field, ok = v.(*value.Dict)
		wanted = "a dict"
		ok = ok || !value.Truth(v)
	default:
		panic("bind: no conversion to " + reflect.TypeOf(field).Elem().String())
	}
	if ok {
		return ""
	}
	return wanted
}

// unlessNone converts v into field. None leaves the field at its default.
func unlessNone[T any](field *T, v any, to func(any) (T, bool)) (ok bool) {
	if v == nil {
		return true
	}
	*field, ok = to(v)
	return ok
}

// pointerTo converts v into a new T that field points to. None makes the field nil.
func pointerTo[T any](field **T, v any, to func(any) (T, bool)) bool {
	if v == nil {
		*field = nil
		return true
	}
	*field = new(T)
	return unlessNone(*field, v, to)
}

func toText(v any) (string, bool) {
	switch v := v.(type) {
	case value.Bytes:
		return string(v), true
	case *value.List, value.Tuple, *value.Dict, *value.Set:
		return "", false
	}
	return value.Str(v), true
}

func toInt(v any) (int, bool) {
	if text, ok := value.AsText(v); ok {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		return n, err == nil
	}
	if f, ok := v.(float64); ok {
		return int(f), float64(int(f)) == f
	}
	return value.AsInt(v)
}

func toFloat(v any) (float64, bool) {
	if text, ok := value.AsText(v); ok {
		f, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		return f, err == nil
	}
	return value.AsFloat(v)
}

func toItems(v any) []any {
	switch v := v.(type) {
	case value.Sequence:
		return v.Elements()
	case *value.Generator:
		items, err := v.Drain()
		if err != nil {
			value.Abort(err)
		}
		return items
	case *value.Set:
		return v.Members.Keys()
	}
	return value.OneOrMany(v)
}

func toTexts(v any) ([]string, bool) {
	items := toItems(v)
	texts := make([]string, len(items))
	for i, item := range items {
		var ok bool
		texts[i], ok = toText(item)
		if !ok {
			return nil, false
		}
	}
	return texts, true
}
