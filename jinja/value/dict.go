package value

import (
	"iter"
	"slices"
	"sync"
)

// Dict is a mapping that keeps insertion order. The zero value is empty, and a nil *Dict reads as empty.
type Dict struct {
	// Ordered marks Salt's OrderedDict, whose keys the YAML emitter leaves unsorted.
	Ordered bool

	anchored bool  // see Anchor
	holes    int32 // how many of the entries are deleted
	entries  []entry
	index    index              // nil while a scan is faster
	origins  map[any]provenance // by hashKey; nil unless the run traces sources
}

type entry struct{ key, value any }

// hole is the key of a deleted entry.
type hole struct{}

// lazy is a value that is worked out when it is first read.
type lazy func() any

// maxScan is the most entries that a dict holds without an index.
const maxScan = 12

// NewDict makes a dict from alternating keys and values.
func NewDict(pairs ...any) *Dict {
	d := WithCapacity(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		d.Set(pairs[i], pairs[i+1])
	}
	return d
}

// NewOrdered is NewDict for an ordered dict.
func NewOrdered(pairs ...any) *Dict {
	d := NewDict(pairs...)
	d.Ordered = true
	return d
}

// WithCapacity makes an empty dict with room for that many keys.
func WithCapacity(keys int) *Dict { return &Dict{entries: make([]entry, 0, keys)} }

// Len is the number of keys.
func (d *Dict) Len() int {
	if d == nil {
		return 0
	}
	return len(d.entries) - int(d.holes)
}

func (d *Dict) findText(key string) int {
	if d == nil {
		return -1
	}
	if d.index != nil {
		for i := range d.index.candidates(hashText(key)) {
			if text, ok := d.entries[i].key.(string); ok && text == key {
				return i
			}
		}
		return -1
	}
	for i := range d.entries {
		if text, ok := d.entries[i].key.(string); ok && text == key {
			return i
		}
	}
	return -1
}

func (d *Dict) find(key any) int {
	if text, ok := AsText(key); ok {
		return d.findText(text)
	}
	if d == nil {
		return -1
	}
	hashed := hashKey(key)
	if d.index != nil {
		for i := range d.index.candidates(hashOf(key)) {
			if hashKey(d.entries[i].key) == hashed {
				return i
			}
		}
		return -1
	}
	return slices.IndexFunc(d.entries, func(e entry) bool { return hashKey(e.key) == hashed })
}

func (d *Dict) valueAt(i int) (any, bool) {
	if i < 0 {
		return nil, false
	}
	if compute, ok := d.entries[i].value.(lazy); ok {
		return compute(), true
	}
	return d.entries[i].value, true
}

// Lookup returns the value of key, and whether it is there.
func (d *Dict) Lookup(key any) (any, bool) { return d.valueAt(d.noteRead(d.find(key))) }

// LookupText is Lookup for a string key, without an allocation.
func (d *Dict) LookupText(key string) (any, bool) { return d.valueAt(d.noteRead(d.findText(key))) }

// Has says whether key is there.
func (d *Dict) Has(key any) bool { return d.noteRead(d.find(key)) >= 0 }

// Get returns the value of key, or nil.
func (d *Dict) Get(key string) any {
	v, _ := d.LookupText(key)
	return v
}

// Text returns the value of key as Str gives it, or "" if it is absent or None.
func (d *Dict) Text(key string) string {
	if v := d.Get(key); v != nil {
		return Str(v)
	}
	return ""
}

// Flag returns the truth of key's value.
func (d *Dict) Flag(key string) bool { return Truth(d.Get(key)) }

// Child returns the value of key if it is a dict, and nil otherwise.
func (d *Dict) Child(key string) *Dict {
	child, _ := d.Get(key).(*Dict)
	return child
}

// Set gives key a value. A new key goes last. It aborts if key is not Hashable.
func (d *Dict) Set(key, v any) {
	if text, ok := key.(Markup); ok {
		key = string(text)
	}
	if i := d.find(key); i >= 0 {
		d.entries[i].value = v
		return
	}
	d.entries = append(d.entries, entry{key, v})
	if d.index != nil {
		d.index = d.index.with(key, len(d.entries))
	} else if len(d.entries) > maxScan {
		d.reindex()
	}
}

// SetLazy gives key a value that compute works out, once, if it is ever read.
func (d *Dict) SetLazy(key string, compute func() any) { d.Set(key, lazy(sync.OnceValue(compute))) }

func (d *Dict) reindex() {
	d.index = nil
	if len(d.entries) <= maxScan {
		return
	}
	d.index = newIndex(cap(d.entries))
	for i, e := range d.entries {
		if e.key != (hole{}) {
			d.index.put(slot{hashOf(e.key), uint32(i + 1)})
		}
	}
}

// Delete removes key, and returns its value and whether it was there.
func (d *Dict) Delete(key any) (any, bool) {
	i := d.noteRead(d.find(key))
	v, found := d.valueAt(i)
	if !found {
		return nil, false
	}
	delete(d.origins, hashKey(key))
	d.entries[i] = entry{key: hole{}}
	d.holes++
	if d.holes > maxScan && int(d.holes) > d.Len() {
		d.entries = d.liveEntries()
		d.holes = 0
		d.reindex()
	}
	return v, true
}

func (d *Dict) liveEntries() []entry {
	entries := slices.Clone(d.entries)
	if d.holes == 0 {
		return entries
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return e.key == hole{} })
}

// Clear removes every key.
func (d *Dict) Clear() { *d = Dict{Ordered: d.Ordered} }

// All yields keys and values in order. Loop over Keys to add or delete keys on the way.
func (d *Dict) All() iter.Seq2[any, any] {
	return func(yield func(key, v any) bool) {
		for i := 0; d != nil && i < len(d.entries); i++ {
			key := d.entries[i].key
			if key == (hole{}) {
				continue
			}
			v, _ := d.valueAt(d.noteRead(i))
			if !yield(key, v) {
				return
			}
		}
	}
}

// Keys returns the keys in order, in a new slice.
func (d *Dict) Keys() []any {
	keys := make([]any, 0, d.Len())
	for i := 0; len(keys) < cap(keys); i++ {
		if key := d.entries[i].key; key != (hole{}) {
			keys = append(keys, key)
			d.noteRead(i)
		}
	}
	return keys
}

// Names returns the keys in order, as text.
func (d *Dict) Names() []string { return Strs(d.Keys()) }

// Copy is a shallow copy of the same kind.
func (d *Dict) Copy() *Dict {
	if d == nil {
		return NewDict()
	}
	copied := &Dict{Ordered: d.Ordered, entries: d.liveEntries(), origins: d.cloneOrigins()}
	if d.holes == 0 {
		copied.index = slices.Clone(d.index)
	} else {
		copied.reindex()
	}
	return copied
}

// Update sets every key of other, as Python's dict.update does. Lazy values stay lazy.
func (d *Dict) Update(other *Dict) {
	if other == nil {
		return
	}
	for _, e := range other.entries {
		if e.key != (hole{}) {
			d.Set(e.key, e.value)
			d.CopyOrigin(e.key, other)
		}
	}
}
