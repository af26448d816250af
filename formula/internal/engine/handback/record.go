package handback

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/result"
	"formula/jinja/value"
)

// handedBackKey lists, in a state's result, what Salt ran for it.
const handedBackKey = "__handed_back__"

// note begins the line that says what Salt ran.
const note = "Handed back to Salt: "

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

// Mark adds to a state's result the functions that Salt ran for it, and to the first state's those of the SLS files.
func (m *Modules) Mark(state *result.State) {
	r := &m.record
	r.mutex.Lock()
	defer r.mutex.Unlock()
	mark(state, r.functions[""], " (in SLS files)")
	delete(r.functions, "")
	mark(state, r.functions[withoutFunction(state.Tag)], "")
}

// Report returns the names of all that the client has run since the last report.
func (m *Modules) Report() []string {
	r := &m.record
	r.mutex.Lock()
	defer r.mutex.Unlock()
	names := slices.Sorted(maps.Keys(r.all))
	r.all, r.functions = nil, nil
	return names
}

// Summarize logs what a Salt that formula started has run. A calling Salt is given the Report instead.
func (m *Modules) Summarize(log *slog.Logger) {
	if m.own == nil {
		return
	}
	if names := m.Report(); len(names) > 0 {
		log.Warn(note + strings.Join(names, ", "))
	}
}

func mark(state *result.State, names []string, where string) {
	if len(names) == 0 {
		return
	}
	state.Comment = withNote(state.Comment, strings.Join(names, ", ")+where)
	earlier := value.Strs(value.OneOrMany(state.Return.Get(handedBackKey)))
	state.Return.Update(value.NewDict("comment", state.Comment, handedBackKey, value.ListOf(append(earlier, names...))))
}

func withNote(comment, what string) string {
	return strings.TrimLeft(strings.TrimRight(comment, "\n")+"\n"+note+what, "\n")
}
