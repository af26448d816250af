package filters

import (
	"fmt"
	"strings"

	"formula/jinja/value"
)

func init() {
	addPlain("to_entries", "Lists a dict or a list as dicts of key and value.", toEntries)
	addOn(value.Iterate, "from_entries",
		"Makes a dict of dicts that each have a key, or a name, and a value.", fromEntries)
}

func toEntries(subject any) (any, error) {
	entries := value.NewList()
	switch subject := subject.(type) {
	case *value.Dict:
		for key, item := range subject.All() {
			entries.Append(value.NewDict("key", key, "value", item))
		}
	case *value.List:
		for index, item := range subject.Items {
			entries.Append(value.NewDict("key", index, "value", item))
		}
	default:
		return nil, fmt.Errorf("it needs a dict or a list, not a %s", value.TypeName(subject))
	}
	return entries, nil
}

// fromEntries reads the fields in any case. As in Salt, an entry whose key is empty or 0 is left out.
func fromEntries(_ runtime, entries []any, _ *none) (any, error) {
	dict := value.NewDict()
	for _, item := range entries {
		entry, err := asDict(item)
		if err != nil {
			return nil, err
		}
		fields := value.NewDict()
		for name, field := range entry.All() {
			fields.Set(strings.ToLower(value.Str(name)), field)
		}
		if fields.Flag("key") {
			dict.Set(fields.Get("key"), fields.Get("value"))
		} else if fields.Flag("name") {
			dict.Set(fields.Get("name"), fields.Get("value"))
		}
	}
	return dict, nil
}
