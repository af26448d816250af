package value

import (
	"maps"
	"slices"

	"formula/jinja/diag"
)

// Setting is one place that gave a key a value.
type Setting struct {
	At    diag.Position
	Value any // as written; later merges may have added to a dict
	// References are the paths of the keys that the value was made from, such as a:b.
	References []string
}

// provenance is what a traced run knows about a key. Copies of a dict share its slices, so they never change.
type provenance struct {
	history  []Setting
	watchers []Watcher
}

func (d *Dict) provenanceOf(key any) provenance {
	if d == nil || d.origins == nil {
		return provenance{}
	}
	return d.origins[hashKey(key)]
}

func (d *Dict) addProvenance(key any, more provenance) {
	if more.history == nil && more.watchers == nil {
		return
	}
	if d.origins == nil {
		d.origins = map[any]provenance{}
	}
	known := d.origins[hashKey(key)]
	d.origins[hashKey(key)] = provenance{
		history:  followedBy(known.history, more.history, func(a, b Setting) bool { return a.At == b.At }),
		watchers: followedBy(known.watchers, more.watchers, func(a, b Watcher) bool { return a == b }),
	}
}

// maxProvenance bounds what one key remembers, since a loop may merge any number of dicts into one.
const maxProvenance = 256

// followedBy joins two lists, and drops from the earlier whatever the later repeats.
func followedBy[T any](earlier, later []T, same func(a, b T) bool) []T {
	if len(earlier) == 0 {
		return later
	}
	kept := slices.DeleteFunc(slices.Clone(earlier), func(old T) bool {
		return slices.ContainsFunc(later, func(item T) bool { return same(old, item) })
	})
	kept = append(kept, later...)
	return kept[max(len(kept)-maxProvenance, 0):]
}

// History returns each place that set key, the earliest first. It is empty unless the run traces sources.
func (d *Dict) History(key any) []Setting { return d.provenanceOf(key).history }

// AddSetting adds to the history of key. A setting with no position changes nothing.
func (d *Dict) AddSetting(key any, s Setting) {
	if s.At != (diag.Position{}) {
		d.addProvenance(key, provenance{history: []Setting{s}})
	}
}

// Origin returns where key was last set in a source file. It is zero unless the run traces sources.
func (d *Dict) Origin(key any) diag.Position {
	if history := d.History(key); len(history) > 0 {
		return history[len(history)-1].At
	}
	return diag.Position{}
}

// SetOrigin records where key was given its present value. A zero position changes nothing.
func (d *Dict) SetOrigin(key any, at diag.Position) {
	if at != (diag.Position{}) {
		v, _ := d.valueAt(d.find(key))
		d.AddSetting(key, Setting{At: at, Value: v})
	}
}

// CopyOrigin adds to key the history and watchers that it has in from. Code that moves a value between dicts calls it.
func (d *Dict) CopyOrigin(key any, from *Dict) {
	if from != nil && from.origins != nil {
		d.addProvenance(key, from.provenanceOf(key))
	}
}

// TakeOrigins replaces the origins in data, at every depth, by those of the same keys in from.
func TakeOrigins(data, from any) { takeOrigins(&Walk{}, data, from) }

func takeOrigins(walk *Walk, data, from any) {
	items, _ := AsItems(data)
	dict, _ := data.(*Dict)
	walk.Enter(len(items) + dict.Len())
	defer walk.Leave()
	others, _ := AsItems(from)
	for i := range min(len(items), len(others)) {
		takeOrigins(walk, items[i], others[i])
	}
	if source, ok := from.(*Dict); ok && dict != nil {
		dict.origins = source.cloneOrigins()
		for key, member := range dict.Unwatched().All() {
			other, _ := source.Unwatched().Lookup(key)
			takeOrigins(walk, member, other)
		}
	}
}

func (d *Dict) cloneOrigins() map[any]provenance { return maps.Clone(d.origins) }
