package handback

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"formula/formula/internal/engine/compile"
	"formula/jinja/value"
)

// handedBackKey lists, in a state's result, what Salt ran for it.
const handedBackKey = "__handed_back__"

// record is what the client has run during one call.
type record struct {
	mutex     sync.Mutex
	all       map[string]bool
	functions map[string][]string // by the tag of the state that called them, less its function; "" for none
}

func (r *record) state(name string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.all == nil {
		r.all, r.functions = map[string]bool{}, map[string][]string{}
	}
	r.all[name] = true
}

func (r *record) function(chunk *value.Dict, name string) {
	r.state(name)
	key := ""
	if chunk != nil {
		key = withoutFunction(compile.NewChunk(chunk).Tag())
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !slices.Contains(r.functions[key], name) {
		r.functions[key] = append(r.functions[key], name)
	}
}

// withoutFunction is the same for a state and for its reaction to a watch.
func withoutFunction(tag string) string { return tag[:max(0, strings.LastIndex(tag, "_|-"))] }

// Report returns the names of all that the client has run since the last report.
// If returned holds states' results, each is marked with the functions that it called, and the first with those of the SLS files.
func (m *Modules) Report(returned any) []string {
	r := &m.record
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if results, ok := returned.(*value.Dict); ok && len(r.functions) > 0 {
		unplaced := r.functions[""]
		for _, tag := range results.Names() {
			if result := results.Child(tag); result.Has("__run_num__") {
				mark(result, unplaced, " (in SLS files)")
				mark(result, r.functions[withoutFunction(tag)], "")
				unplaced = nil
			}
		}
	}
	names := slices.Sorted(maps.Keys(r.all))
	r.all, r.functions = nil, nil
	return names
}

func mark(result *value.Dict, names []string, where string) {
	if len(names) > 0 {
		result.Set("comment", withNote(result.Text("comment"), strings.Join(names, ", ")+where))
		result.Set(handedBackKey, value.ListOf(append(value.Strs(value.OneOrMany(result.Get(handedBackKey))), names...)))
	}
}

func withNote(comment, what string) string {
	return strings.TrimLeft(strings.TrimRight(comment, "\n")+"\nHanded back to Salt: "+what, "\n")
}
