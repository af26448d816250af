package trace

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/value"
)

// Key is a key of the pillar, or an item of a list in it.
type Key struct {
	Name       string
	Parent     *Key
	Children   []*Key
	IsItem     bool
	Referenced bool // another key is made from this one, whole
	Value      any
	History    []value.Setting

	log            *Log
	reads, dumpers map[diag.Position]bool
}

// WatchPillar follows every key of pillar from now on.
func (l *Log) WatchPillar(pillar *value.Dict) {
	pristine := pillar.DeepCopy() // templates may change the pillar itself
	l.Keys = l.watch(nil, pillar, pristine)
	byPath := map[string]*Key{}
	l.EachKey(func(k *Key) { byPath[k.Path()] = k })
	l.EachKey(func(k *Key) {
		for _, setting := range k.History {
			for _, path := range setting.References {
				if target := byPath[path]; target != nil {
					target.reads[setting.At], target.Referenced = true, true
				}
			}
		}
	})
}

// watch needs no bound of its own: the deep copy has refused data that is too deep or too large.
func (l *Log) watch(parent *Key, data, pristine any) (keys []*Key) {
	add := func(name string, member, original any) *Key {
		k := &Key{
			Name: name, Parent: parent, Value: original, log: l, reads: map[diag.Position]bool{},
			dumpers: map[diag.Position]bool{},
		}
		k.Children, keys = l.watch(k, member, original), append(keys, k)
		return k
	}
	items, _ := value.AsItems(data)
	originals, _ := value.AsItems(pristine)
	for i, item := range items {
		add(strconv.Itoa(i), item, originals[i]).IsItem = true
	}
	dict, _ := data.(*value.Dict)
	for key, member := range dict.Unwatched().All() {
		original, _ := pristine.(*value.Dict).Lookup(key)
		k := add(value.Str(key), member, original)
		k.History = dict.History(key)
		dict.Watch(key, k)
	}
	return keys
}

// EachKey visits every key, each before its children.
func (l *Log) EachKey(visit func(*Key)) {
	for _, k := range l.Keys {
		k.Each(visit)
	}
}

// Each visits k and all below it.
func (k *Key) Each(visit func(*Key)) {
	visit(k)
	for _, child := range k.Children {
		child.Each(visit)
	}
}

// Path is the key as pillar.get names it.
func (k *Key) Path() string {
	if k.Parent == nil {
		return k.Name
	}
	return k.Parent.Path() + ":" + k.Name
}

// Origin is where the key, or else the nearest one above it, was last set.
func (k *Key) Origin() diag.Position {
	for ; k != nil; k = k.Parent {
		if len(k.History) > 0 {
			return k.History[len(k.History)-1].At
		}
	}
	return diag.Position{}
}

// Read implements value.Watcher.
func (k *Key) Read() { k.reads[k.log.position()] = true }

// Dumped implements value.Watcher.
func (k *Key) Dumped(in *value.Dict) {
	k.dumpers[k.log.position()] = true
	k.log.dumps.add(in, k)
}

// Reads returns the lines that looked the key up, or looped over it.
func (k *Key) Reads() []diag.Position { return sorted(k.reads) }

// Dumps returns the lines that wrote out a mapping that holds the key.
func (k *Key) Dumps() []diag.Position { return sorted(k.dumpers) }

func sorted(positions map[diag.Position]bool) []diag.Position {
	return slices.SortedFunc(maps.Keys(positions), Compare)
}

// Compare orders positions by file, then by line.
func Compare(a, b diag.Position) int {
	if a.File != b.File {
		return strings.Compare(a.File, b.File)
	}
	return a.Line - b.Line
}
