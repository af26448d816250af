package formula

import (
	gojson "encoding/json"

	"formula/jinja/json"
	"formula/jinja/value"
)

// toDict converts a caller's data as encoding/json would, so a map's keys come out sorted.
func toDict(data map[string]any) (*value.Dict, error) {
	if len(data) == 0 {
		return value.NewDict(), nil
	}
	encoded, err := gojson.Marshal(data)
	if err != nil {
		return nil, err
	}
	loaded, err := json.Load(string(encoded))
	if err != nil {
		return nil, err
	}
	return loaded.(*value.Dict), nil
}

func fromDict(dict *value.Dict) map[string]any {
	data := make(map[string]any, dict.Len())
	for key, member := range dict.All() {
		data[value.Str(key)] = fromValue(member)
	}
	return data
}

// fromValue gives Go's plain types. What has none, such as a date, becomes text as a template would print it.
func fromValue(v any) any {
	switch v := v.(type) {
	case nil, bool, int, float64, string:
		return v
	case *value.Dict:
		return fromDict(v)
	}
	items, isSequence := value.AsItems(v)
	if !isSequence {
		return value.Str(v)
	}
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = fromValue(item)
	}
	return list
}
