package filters

import (
	"errors"
	"slices"
	"strings"

	"formula/jinja/internal/library"
	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

func init() {
	addPlain("skip", "Gives empty text, whatever it is given.", func(any) (string, error) {
		return "", nil
	}).TakesUndefined = true
	addPlain("sequence", "Wraps anything but a list, tuple, set or dict in a list.", sequence).TakesUndefined = true
	addPlain("to_bool", "Reads yes, true, 1, a positive integer or a filled collection as true.",
		toBool).TakesUndefined = true
	addPlain("is_list", "Says whether the value is a list.", func(v any) (bool, error) {
		_, ok := v.(*value.List)
		return ok, nil
	}).TakesUndefined = true
	addPlain("is_iter", "Says whether the value can be looped over, and is not text.", func(v any) (bool, error) {
		return isCollection(v), nil
	})
	add("flatten", "Replaces nested lists by their items, and drops nulls.", flatten)
	addOn(value.Iterate, "exactly_n_true", "Says whether just that many items are true.", exactlyNTrue)
	addOn(value.Iterate, "exactly_one_true", "Says whether just one item is true.", exactlyOneTrue)
	add("substring_in_list", "Says whether the text is part of any item of a list.", substringInList)
	addOn(value.Iterate, "mysql_to_dict",
		"Reads the lines of a MySQL table as a dict of rows, by one column.", mysqlToDict)
	addOn(asDict, "json_encode_dict", "Turns all the text in a dict into bytes.", encodeDict)
	addOn(value.Iterate, "json_encode_list", "Turns all the text in a list into bytes.", encodeList)
	library.Filters.Alias("json_decode_dict", "json_encode_dict")
	library.Filters.Alias("json_decode_list", "json_encode_list")
}

func sequence(subject any) (any, error) {
	switch subject.(type) {
	case *value.List, value.Tuple, *value.Set, *value.Dict:
		return subject, nil
	}
	return value.NewList(subject), nil
}

func toBool(subject any) (bool, error) {
	if text, ok := value.AsText(subject); ok {
		return slices.Contains([]string{"yes", "1", "true"}, strings.ToLower(text)), nil
	}
	if n, ok := value.AsBig(subject); ok {
		return n.Sign() > 0, nil
	}
	return mutable(subject) && value.Truth(subject), nil
}

func isCollection(v any) bool {
	switch v.(type) {
	case *value.List, value.Tuple, *value.Set, *value.Dict,
		value.Bytes, value.Sequence, *value.Generator, *value.Undefined:
		return true
	}
	return false
}

func flatten(_ runtime, subject any, a *struct {
	Levels        *int
	PreserveNulls bool
}) (any, error) {
	var walk value.Walk
	flat := value.NewList()
	var visit func(v any, depth int) error
	visit = func(v any, depth int) error {
		items, err := value.Iterate(v)
		walk.Enter(len(items))
		defer walk.Leave()
		for i := 0; i < len(items) && err == nil; i++ {
			switch text, _ := value.AsText(items[i]); {
			case !a.PreserveNulls && (items[i] == nil || text == "None" || text == "null"):
				// Salt drops these words along with None itself.
			case isCollection(items[i]) && (a.Levels == nil || depth < *a.Levels):
				err = visit(items[i], depth+1)
			default:
				flat.Append(items[i])
			}
		}
		return err
	}
	return flat, visit(subject, 0)
}

func exactlyNTrue(_ runtime, items []any, a *struct {
	Amount int `default:"1"`
}) (any, error) {
	return exactlyTrue(items, a.Amount)
}

func exactlyOneTrue(_ runtime, items []any, _ *none) (any, error) {
	return exactlyTrue(items, 1)
}

func exactlyTrue(items []any, wanted int) (bool, error) {
	truths, err := mapItems(items, truth)
	truths = slices.DeleteFunc(truths, func(isTrue bool) bool { return !isTrue })
	return len(truths) == max(wanted, 0), err
}

func substringInList(_ runtime, part any, a *struct {
	ListToSearch any `arg:",required"`
}) (any, error) {
	items, err := value.Iterate(a.ListToSearch)
	for _, item := range items {
		if found, err := ops.Contains(item, part); found || err != nil {
			return found, err
		}
	}
	return false, err
}

func mysqlToDict(_ runtime, items []any, a *struct {
	Key any `arg:",required"`
}) (any, error) {
	lines, err := mapItems(items, asText)
	rows := value.NewDict()
	var headers []string
	for _, line := range lines {
		if line == "" || line[0] == '+' {
			continue
		}
		cells := strings.Split(line, "|")
		if len(headers) <= 1 {
			headers = cells
			continue
		}
		if len(cells) < len(headers)-1 {
			return nil, errors.New("a row has fewer cells than the header")
		}
		row := value.NewDict()
		for i := 1; i < len(headers)-1; i++ {
			row.Set(strings.TrimSpace(headers[i]), textToNumber(strings.TrimSpace(cells[i])))
		}
		key, ok := row.Lookup(a.Key)
		if !ok {
			return nil, errors.New("the table has no column " + value.Repr(a.Key))
		}
		rows.Set(key, row)
	}
	return rows, err
}

func encodeDict(_ runtime, dict *value.Dict, _ *none) (any, error) {
	return encodeAll(&value.Walk{}, dict), nil
}

func encodeList(_ runtime, items []any, _ *none) (any, error) {
	return encodeAll(&value.Walk{}, value.Tuple(items)), nil
}

// encodeAll copies v, with all the text in it turned into bytes.
func encodeAll(walk *value.Walk, v any) any {
	if text, ok := value.AsText(v); ok {
		return value.Bytes(text)
	}
	items, isList := value.AsItems(v)
	dict, isDict := v.(*value.Dict)
	walk.Enter(len(items) + dict.Len())
	defer walk.Leave()
	switch {
	case isDict:
		encoded := value.NewDict()
		for key, item := range dict.All() {
			encoded.Set(encodeAll(walk, key), encodeAll(walk, item))
		}
		return encoded
	case isList:
		encoded := value.NewList()
		for _, item := range items {
			encoded.Append(encodeAll(walk, item))
		}
		return encoded
	}
	return v
}
