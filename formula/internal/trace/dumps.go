package trace

import (
	"slices"
	"strings"

	"formula/jinja/value"
)

// dumps lets a pillar key be followed through text. Formulas pass settings on as {{ settings | yaml }}, and the
// mapping that is parsed from that is a new one: it is known again by its keys and plain values.
type dumps struct {
	keys map[string]map[*Key]bool // by fingerprint

	last     *value.Dict // each key of a dump reports the same dict
	lastKeys map[*Key]bool
}

func (d *dumps) add(in *value.Dict, k *Key) {
	if in != d.last {
		if d.keys == nil {
			d.keys = map[string]map[*Key]bool{}
		}
		id := fingerprint(in)
		if d.keys[id] == nil {
			d.keys[id] = map[*Key]bool{}
		}
		d.last, d.lastKeys = in, d.keys[id]
	}
	d.lastKeys[k] = true
}

// recognize watches the keys of each mapping in data that was dumped before. A parser has bounded its size.
func (d *dumps) recognize(data any) {
	if d.keys == nil {
		return
	}
	items, _ := value.AsItems(data)
	for _, item := range items {
		d.recognize(item)
	}
	dict, ok := data.(*value.Dict)
	if !ok {
		return
	}
	view, byName := dict.Unwatched(), map[string][]value.Watcher{}
	for k := range d.keys[fingerprint(view)] {
		byName[k.Name] = append(byName[k.Name], k)
	}
	for key, member := range view.All() {
		dict.Watch(key, byName[value.Str(key)]...)
		d.recognize(member)
	}
}

// fingerprint leaves out what may not survive the trip: the order of keys, and text that needs escapes.
func fingerprint(dict *value.Dict) string {
	entries := make([]string, 0, dict.Len())
	for key, member := range dict.All() {
		entry := value.Str(key) + "="
		switch member.(type) {
		case string, int, bool:
			if text := value.Str(member); text != "None" && !strings.ContainsAny(text, "\\\n\t") {
				entry += text
			}
		}
		entries = append(entries, entry)
	}
	slices.Sort(entries)
	return strings.Join(entries, "\n")
}
