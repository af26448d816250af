package runner

import (
	"slices"

	"formula/formula/internal/engine/compile"
	"formula/jinja/value"
	"formula/states"
)

// listening works out which states react at the end of a run.
type listening struct {
	*run
	changed   map[*compile.Target]bool
	notified  map[*compile.Target]bool
	reactions []*node
	queued    map[string]bool
	lost      []*compile.Target
}

// notifyListeners calls, once each, the reaction of every state that listens to one that changed.
// As in Salt, it does so even after a failhard.
func (r *run) notifyListeners() {
	l := listening{
		run: r, changed: map[*compile.Target]bool{}, notified: map[*compile.Target]bool{}, queued: map[string]bool{},
	}
	for _, n := range r.nodes {
		for _, q := range r.resolver.Listens(n.Chunk) {
			if own := r.resolver.Namesakes(n.Chunk); q.Kind == compile.Listen {
				l.connect(q.Target, own)
			} else {
				l.connect(own, q.Target)
			}
		}
	}
	r.halted = r.stale
	for _, n := range l.reactions {
		if !r.stopped() {
			r.call(n, nil)
		}
	}
	for _, target := range l.lost {
		l.reportLost(target)
	}
}

func (l *listening) connect(source, listener *compile.Target) {
	if !l.exists(source) || !l.hasChanged(source) || !l.exists(listener) || l.notified[listener] {
		return
	}
	l.notified[listener] = true
	for _, chunk := range listener.Chunks {
		reaction := watcher(chunk, "listener_"+chunk.ID)
		if tag := reaction.Tag(); !l.queued[tag] {
			l.queued[tag], l.reactions = true, append(l.reactions, &node{Chunk: reaction, tag: tag})
		}
	}
}

// exists notes a target that matches nothing. Salt passes over one that has no module.
func (l *listening) exists(target *compile.Target) bool {
	if len(target.Chunks) == 0 && !l.notified[target] {
		l.notified[target] = true
		if target.Module == "id" {
			l.env.Log.Warn("a listen names no state, and is ignored", "target", target.Pattern)
		} else {
			l.lost = append(l.lost, target)
		}
	}
	return len(target.Chunks) > 0
}

func (l *listening) hasChanged(target *compile.Target) bool {
	changed, known := l.changed[target]
	if !known {
		changed = slices.ContainsFunc(target.Chunks, func(chunk *compile.Chunk) bool {
			o := l.nodes[chunk.Index].outcome
			return o != nil && o.changed()
		})
		l.changed[target] = changed
	}
	return changed
}

func (l *listening) reportLost(target *compile.Target) {
	chunk := compile.NewChunk(value.NewDict(
		"state", "Listen_Error", "fun", "Listen_Error", "__id__", "listen_"+target.Pattern,
		"name", "listen_"+target.Module))
	o := newOutcome(states.Result{
		Status: states.Failed, Comment: "Referenced state " + target.String() + " does not exist",
	})
	o.name, o.invalid = "listen_"+target.Module+":"+target.Pattern, true
	l.report(&node{Chunk: chunk, tag: chunk.Tag()}, o)
}
