package runner

import (
	"slices"
	"strings"

	"formula/formula/internal/compile"
	"formula/jinja/value"
	"formula/states"
)

// visit runs a state, after all that it waits for. The recursion keeps little on the stack, since chains may be long.
func (r *run) visit(n *node) {
	if n.outcome != nil || r.stopped() {
		return
	}
	n.running = true
	requisites := r.requisitesOf(n)
	_, obstacle := r.visitTargets(requisites)
	n.running = false
	if n.outcome == nil && !r.stopped() { // predicting it may have settled it
		r.decide(n, requisites, obstacle)
	}
}

func (r *run) decide(n *node, requisites []compile.Requisite, obstacle string) {
	if obstacle != "" {
		r.report(n, failure(obstacle))
		return
	}
	switch v := r.judge(requisites); {
	case v == proceed:
		r.call(n, nil)
	case v == react:
		r.call(n, r.reaction(n, requisites))
	case v == blocked && n.prediction != nil && n.prediction.Status == states.Failed:
		r.report(n, failure(n.prediction.Comment)) // its own fault, which is why its prereq failed
	default:
		r.report(n, r.notRun(v, requisites))
	}
}

// predict finds what a state would do, for another that has it as a prereq. What it requires is run for real.
func (r *run) predict(n *node) {
	n.predicting = true
	requisites := slices.DeleteFunc(r.requisitesOf(n), func(q compile.Requisite) bool { return q.Kind == compile.Prerequired })
	waited, obstacle := r.visitTargets(requisites)
	n.predicting = false
	if obstacle != "" {
		n.prediction = failure(obstacle)
	} else if !r.stopped() {
		r.foresee(n, requisites, waited)
	}
}

// foresee heeds a state's requisites as Salt does: only if they were all settled before the prediction was asked for.
func (r *run) foresee(n *node, requisites []compile.Requisite, waited bool) {
	v := r.judge(requisites)
	if waited || v == proceed || v == react {
		n.prediction = r.newCall(r.env.WithTest(true), n.Chunk).once()
		if waited && v == react && !n.prediction.changed() {
			n.prediction.Status = states.Pending
		}
		return
	}
	n.prediction = r.notRun(v, requisites)
	if n.outcome == nil {
		r.report(n, n.prediction)
	}
}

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

const recursiveComment = "Recursive requisite found"

// visitTargets settles every target. It says whether any was not yet settled, and why not all could be.
func (r *run) visitTargets(requisites []compile.Requisite) (waited bool, obstacle string) {
	if slices.ContainsFunc(requisites, isLost) {
		return false, r.lostComment(requisites)
	}
	for i := range requisites {
		targets, t := requisites[i].Target.Chunks, r.tallyOf(requisites[i])
		for t.settled < len(targets) && !r.stopped() {
			switch target := r.nodes[targets[t.settled].Index]; {
			case t.outcomeOf(target) != nil:
				t.settled++
			case target.predicting, target.running && !t.ofPredictions():
				return waited, recursiveComment
			case t.ofPredictions():
				waited = true
				r.predict(target)
			default:
				waited = true
				r.visit(target)
			}
		}
	}
	return waited, ""
}

func isLost(q compile.Requisite) bool { return len(q.Target.Chunks) == 0 && !q.Blank }

// mostHints bounds how many lost targets get a search for a near name, since each search reads every name.
const mostHints = 20

func (r *run) lostComment(requisites []compile.Requisite) string {
	var text strings.Builder
	text.WriteString("The following requisites were not found:\n")
	kind := ""
	for _, q := range requisites {
		if !isLost(q) {
			continue
		}
		if q.Kind != kind {
			kind = q.Kind
			text.WriteString(strings.Repeat(" ", 19) + kind + ":\n")
		}
		text.WriteString(strings.Repeat(" ", 23) + q.Target.String() + "\n")
		if r.hints++; r.hints <= mostHints {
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

// watcher is a copy of chunk that calls its state's reaction to a change.
func watcher(chunk *compile.Chunk, id string) *compile.Chunk {
	low := chunk.Low.Copy()
	low.Update(value.NewDict("sfun", chunk.Function, "fun", watchFunction, "__id__", id))
	return compile.NewChunk(low)
}
