package runner

import (
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/jinja/value"
)

// requisitesOf returns a state's requisites. For a state that cannot react, a watch is a require.
func (r *run) requisitesOf(n *node) []compile.Requisite {
	requisites := r.resolver.Requisites(n.Chunk)
	if !n.Low.Has(compile.Watch) && !n.Low.Has(compile.WatchAny) {
		return requisites
	}
	if state, err := r.env.Modules.State(r.env, n.State()); err == nil && state.Watch != nil {
		return requisites
	}
	rank := map[string]int{compile.Require: -2, compile.RequireAny: -1}
	for i := range requisites {
		requisites[i].Kind = strings.Replace(requisites[i].Kind, compile.Watch, compile.Require, 1)
	}
	slices.SortStableFunc(requisites, func(a, b compile.Requisite) int { return rank[a.Kind] - rank[b.Kind] })
	return requisites
}

// mostHints bounds how many lost targets get a search for a near name, since each search reads every name.
const mostHints = 20

func (r *run) lostComment(requisites []compile.Requisite) string {
	var text strings.Builder
	text.WriteString("The following requisites were not found:\n")
	kind := ""
	for _, q := range requisites {
		if !q.IsLost() {
			continue
		}
		if q.Kind != kind {
			kind = q.Kind
			text.WriteString(strings.Repeat(" ", 19) + kind + ":\n")
		}
		text.WriteString(strings.Repeat(" ", 23) + q.Target.String() + "\n")
		r.hints++
		if r.hints <= mostHints {
			r.env.Log.Warn("a requisite names no state: " + q.Target.String() + r.resolver.Suggestion(q.Target))
		}
	}
	return text.String()
}

// reaction is the chunk that a watch calls. Its __changed__ lists the watched states that changed.
func (r *run) reaction(n *node, requisites []compile.Requisite) *compile.Chunk {
	var watched []*tally
	for _, q := range requisites {
		if q.Kind == compile.Watch {
			watched = append(watched, r.tallyOf(q))
		}
	}
	chunk := watcher(n.Chunk, n.ID)
	chunk.Low.SetLazy("__changed__", func() any {
		changed := value.NewList()
		for _, t := range watched {
			for _, target := range t.changed {
				changed.Append(target.Module + ": " + target.ID)
			}
		}
		return changed
	})
	return chunk
}

const watchFunction = "mod_watch"

// Reaction returns the chunk that calls a state's reaction to a change, for a caller outside a run.
func Reaction(chunk *compile.Chunk) *compile.Chunk { return watcher(chunk, chunk.ID) }

// watcher is a copy of chunk that calls its state's reaction to a change.
func watcher(chunk *compile.Chunk, id string) *compile.Chunk {
	low := chunk.Low.Copy()
	low.Update(value.NewDict("sfun", chunk.Function, "fun", watchFunction, "__id__", id))
	reaction := compile.NewChunk(low)
	reaction.Index = chunk.Index // it has that state's requisites
	return reaction
}

// functionOf is the function that a chunk declares, which for a reaction is that of the state that reacts.
func functionOf(chunk *compile.Chunk) string {
	if chunk.Function == watchFunction {
		return chunk.Low.Text("sfun")
	}
	return chunk.Function
}
