package filters

import (
	"errors"
	"strings"

	"formula/jinja/merge"
	"formula/jinja/value"
)

func init() {
	add("traverse", "Follows a path such as a:b:0 into nested data, or gives a default.", traverse)
	addOn(asDict, "set_dict_key_value", "Sets the value at a nested key, in place.", changeKey(""))
	addOn(asDict, "update_dict_key_value", "Updates the dict at a nested key, in place.", changeKey("update"))
	addOn(asDict, "append_dict_key_value", "Appends to the list at a nested key, in place.", changeKey("append"))
	addOn(asDict, "extend_dict_key_value", "Extends the list at a nested key, in place.", changeKey("extend"))
}

func traverse(_ runtime, subject any, a *struct {
	Key       any `arg:",required"`
	Default   any
	Delimiter string `default:":"`
}) (any, error) {
	if found, ok := merge.TraverseKey(subject, a.Key, a.Delimiter); ok {
		return found, nil
	}
	return a.Default, value.Defined(a.Key)
}

type keyChange struct {
	Keys        string `arg:",required"`
	Value       any    `arg:",required"`
	Delimiter   string `default:":"`
	OrderedDict bool
}

// changeKey calls method on what the nested key holds. With no method it sets the key.
func changeKey(method string) func(runtime, *value.Dict, *keyChange) (any, error) {
	return func(rt runtime, root *value.Dict, a *keyChange) (any, error) {
		if a.Delimiter == "" {
			return nil, errors.New("the delimiter is empty")
		}
		path := strings.Split(a.Keys, a.Delimiter)
		parent := root
		key := path[len(path)-1]
		for _, step := range path[:len(path)-1] {
			if parent.Child(step) == nil {
				parent.Set(step, &value.Dict{Ordered: a.OrderedDict})
			}
			parent = parent.Child(step)
		}
		switch {
		case method == "":
			parent.Set(key, a.Value)
			return root, nil
		case parent.Get(key) != nil:
			// There is already something to add to.
		case method == "update":
			parent.Set(key, &value.Dict{Ordered: a.OrderedDict})
		default:
			parent.Set(key, value.NewList())
		}
		_, err := callMethod(rt, parent.Get(key), method, a.Value)
		return root, err
	}
}
