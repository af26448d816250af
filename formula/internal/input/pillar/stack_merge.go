package pillar

import (
	"fmt"
	"slices"

	"formula/jinja/value"
)

// strategyKey, in a mapping or in the first item of a list, says how it is merged into the stack.
const strategyKey = "__"

// takeStrategy removes the strategy from a mapping or a list, and returns it.
func takeStrategy(data any) any {
	switch data := data.(type) {
	case *value.Dict:
		if strategy, given := data.Delete(strategyKey); given {
			return strategy
		}
	case *value.List:
		if len(data.Items) == 0 {
			break
		}
		if first, _ := data.Items[0].(*value.Dict); first.Has(strategyKey) {
			data.Items = data.Items[1:]
			return first.Get(strategyKey)
		}
	}
	return "merge-last"
}

// withoutStrategies is for data that has nothing to be merged into.
func withoutStrategies(data any) any {
	takeStrategy(data)
	if mapping, ok := data.(*value.Dict); ok {
		for _, member := range mapping.All() {
			withoutStrategies(member)
		}
	}
	return data
}

func unknownStrategy(strategy any) error {
	return fmt.Errorf("the strategy %s is none of overwrite, merge-first, merge-last and remove", value.Repr(strategy))
}

// stackMappings merges layer into stack. It may change both.
func stackMappings(stack, layer *value.Dict) (*value.Dict, error) {
	strategy := takeStrategy(layer)
	switch value.Str(strategy) {
	case "overwrite":
		return withoutStrategies(layer).(*value.Dict), nil
	case "remove":
		for _, key := range layer.Keys() {
			stack.Delete(key)
		}
		return stack, nil
	case "merge-first", "merge-last":
	default:
		return nil, unknownStrategy(strategy)
	}
	for key, incoming := range layer.All() {
		existing, found := stack.Lookup(key)
		if found && strategy == "merge-first" {
			existing, incoming = withoutStrategies(incoming), existing
		} else {
			stack.CopyOrigin(key, layer)
		}
		merged, err := stackValues(existing, incoming)
		if err != nil {
			return nil, err
		}
		stack.Set(key, merged)
	}
	return stack, nil
}

func stackValues(existing, incoming any) (any, error) {
	switch incoming := incoming.(type) {
	case *value.Dict:
		if mapping, ok := existing.(*value.Dict); ok {
			return stackMappings(mapping, incoming)
		}
	case *value.List:
		if list, ok := existing.(*value.List); ok {
			return stackLists(list, incoming)
		}
	}
	return withoutStrategies(incoming), nil
}

func stackLists(stack, layer *value.List) (*value.List, error) {
	strategy := takeStrategy(layer)
	switch value.Str(strategy) {
	case "overwrite":
		return layer, nil
	case "remove":
		stack.Items = slices.DeleteFunc(stack.Items, func(item any) bool { return value.Index(layer.Items, item) >= 0 })
	case "merge-first":
		stack.Items = append(layer.Items, stack.Items...)
	case "merge-last":
		stack.Items = append(stack.Items, layer.Items...)
	default:
		return nil, unknownStrategy(strategy)
	}
	return stack, nil
}
