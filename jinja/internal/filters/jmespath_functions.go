package filters

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"formula/jinja/internal/ops"
	"formula/jinja/json"
	"formula/jinja/value"
)

func jsonType(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case int, *big.Int, float64:
		return "number"
	case string, value.Markup:
		return "string"
	case *value.List:
		return "array"
	case *value.Dict:
		return "object"
	case keyFunc:
		return "expression"
	}
	return value.TypeName(v)
}

func isJSONType(v any, types string) bool {
	return types == "any" || slices.Contains(strings.Split(types, "|"), jsonType(v))
}

// signature gives the types of a JMESPath function's arguments. After "..." the last one may repeat.
func signature(name string) string {
	switch name {
	case "abs", "ceil", "floor":
		return "number"
	case "avg", "sum", "max", "min", "sort":
		return "array"
	case "keys", "values":
		return "object"
	case "to_array", "to_number", "to_string", "type":
		return "any"
	case "starts_with", "ends_with":
		return "string string"
	case "sort_by", "max_by", "min_by":
		return "array expression"
	case "contains":
		return "array|string any"
	case "join":
		return "string array"
	case "length":
		return "array|string|object"
	case "reverse":
		return "array|string"
	case "map":
		return "expression array"
	case "merge":
		return "object..."
	case "not_null":
		return "any..."
	}
	return ""
}

func checkArguments(name string, args []any) error {
	wanted, repeats := strings.CutSuffix(signature(name), "...")
	types := strings.Fields(wanted)
	if len(types) == 0 {
		return fmt.Errorf("JMESPath has no function %s()", name)
	}
	fits := len(args) == len(types) || repeats && len(args) > len(types)
	for i, arg := range args {
		fits = fits && isJSONType(arg, types[min(i, len(types)-1)])
	}
	if !fits {
		return fmt.Errorf("JMESPath's %s() takes: %s", name, signature(name))
	}
	return nil
}

func (q *query) call(name string, args []any) any {
	if err := checkArguments(name, args); err != nil {
		value.Abort(err)
	}
	subject := args[0]
	switch name {
	case "abs", "length", "sum":
		return must(q.rt.ApplyFilter(name, subject, value.Args{}))
	case "ceil", "floor":
		f, _ := value.AsFloat(subject)
		round := math.Ceil
		if name == "floor" {
			round = math.Floor
		}
		n, _ := integerPart(round(f))
		return n
	case "contains":
		return must(ops.Contains(subject, args[1]))
	case "starts_with", "ends_with":
		return must(callMethod(q.rt, subject, strings.ReplaceAll(name, "_", ""), args[1]))
	case "join":
		return must(callMethod(q.rt, subject, name, args[1]))
	case "keys":
		return value.NewList(subject.(*value.Dict).Keys()...)
	case "values":
		return valuesOf(subject.(*value.Dict))
	case "map":
		return must(listOf(mapItems(value.OneOrMany(args[1]), subject.(keyFunc))))
	case "merge":
		merged := value.NewDict()
		for _, arg := range args {
			merged.Update(arg.(*value.Dict))
		}
		return merged
	case "not_null":
		if i := slices.IndexFunc(args, func(arg any) bool { return arg != nil }); i >= 0 {
			return args[i]
		}
		return nil
	case "reverse":
		return must(ops.Slice(subject, nil, nil, -1))
	case "to_array", "to_number", "to_string", "type":
		return convertJSON(name, subject)
	}
	return q.summarise(name, args)
}

func convertJSON(name string, v any) any {
	switch kind := jsonType(v); {
	case name == "type":
		return kind
	case name == "to_"+kind:
		return v
	case name == "to_array":
		return value.NewList(v)
	case name == "to_string":
		return must(json.Dump(v, json.Options{ASCII: true, ItemSeparator: ",", KeySeparator: ":"}))
	case kind == "string":
		if n := textToNumber(value.Str(v)); jsonType(n) == "number" {
			return n
		}
	}
	return nil
}

// summarise is avg, and sort, min and max with their _by forms.
func (q *query) summarise(name string, args []any) any {
	items := value.OneOrMany(args[0])
	key := getter(q.rt, nil, nil)
	name, byKey := strings.CutSuffix(name, "_by")
	if byKey {
		key = args[1].(keyFunc)
	}
	switch {
	case name == "sort":
		return must(listOf(sortBy(items, false, key)))
	case len(items) == 0:
		return nil
	case name == "avg":
		return must(average(q.rt, args[0], nil))
	}
	return must(sortBy(items, name == "max", key))[0]
}
