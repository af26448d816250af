// Package runner calls compiled states in Salt's order, and owns all that is common to states:
// requisites, guards, retries, slots and the form of their results.
package runner

import (
	"slices"
	"sync"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
)

// Options change how a run goes. The zero value runs every chunk.
type Options struct {
	// Mock reports each state as a success without calling it.
	Mock bool
	// Only, if set, runs just the states of that ID and what they wait for.
	Only string
	// IgnoreRequisites is for a state that is run outside its SLS.
	IgnoreRequisites bool
	// Send, if set, is given the events of package result. Parallel states call it at once.
	Send func(states.Event)
}

// run is one pass over a list of chunks. Only one goroutine walks it; a parallel state touches its own outcome alone.
type run struct {
	env      *states.Env
	options  Options
	resolver *compile.Resolver
	nodes    []*node // by chunk index; chunks with the same tag share one
	tallies  map[tallyKey]*tally
	ties     func() *ties // made when a state first asks

	reported    []*outcome
	runNum      int
	halted      bool // by failhard, or for being stale
	stale       bool // pillar or grains could not be reloaded
	parallel    parallelStates
	hints       int
	predictions int // how many are under way, one inside another
}

// node is a chunk with what has become of it.
type node struct {
	*compile.Chunk
	tag        string
	outcome    *outcome
	done       chan struct{} // nil unless it runs in parallel
	claims     *claims       // what it touches; worked out only while states run in parallel
	prediction *outcome      // of a dry run, for a prereq
	// These are set while the walk is among its requisites, to find cycles.
	running, predicting bool
	depth               int   // the run's predictions when it began running
	putOffBy            *node // what it was last found waiting for
}

// Run runs chunks. If env.Context ends, it starts no more states, and returns what was done.
func Run(env *states.Env, chunks []*compile.Chunk, options Options) *result.Run {
	if options.Send == nil {
		options.Send = func(states.Event) {}
	}
	r := &run{env: withChunks(env, chunks), options: options, tallies: map[tallyKey]*tally{}}
	options.Send(result.RunStarted{States: len(chunks)})
	r.index(r.withoutDisabled(chunks))
	r.walk()

	results := &result.Run{Test: env.Test, Failed: r.failed(), States: make([]*result.State, 0, len(r.reported))}
	for _, o := range r.reported {
		results.States = append(results.States, o.published)
		results.States = append(results.States, o.parts...)
	}
	return results
}

func withChunks(env *states.Env, chunks []*compile.Chunk) *states.Env {
	derived := *env
	derived.Chunks = make([]*value.Dict, len(chunks))
	for i, chunk := range chunks {
		derived.Chunks[i] = chunk.Low
	}
	return &derived
}

func (r *run) index(chunks []*compile.Chunk) {
	r.resolver = compile.NewResolver(chunks, r.env.Opts)
	r.ties = sync.OnceValue(func() *ties { return findTies(chunks, r.env.Opts) })
	r.nodes = make([]*node, len(chunks))
	byTag := make(map[string]*node, len(chunks))
	for i, chunk := range chunks {
		tag := chunk.Tag()
		if byTag[tag] == nil {
			byTag[tag] = &node{Chunk: chunk, tag: tag}
		}
		chunk.Index, r.nodes[i] = i, byTag[tag]
	}
}

func (r *run) walk() {
	for _, n := range r.nodes {
		if r.options.IgnoreRequisites {
			r.call(n, nil)
		} else if r.options.Only == "" || n.ID == r.options.Only {
			r.visit(n)
		}
	}
	r.parallel.wait()
	if r.options.Only == "" && !r.options.IgnoreRequisites {
		r.notifyListeners()
		r.parallel.wait()
	}
	if r.env.Context.Err() != nil {
		r.env.Log.Error("the run was interrupted", "finished", len(r.reported), "compiled", len(r.nodes))
	}
}

func (r *run) stopped() bool { return r.halted || r.env.Context.Err() != nil }

func (r *run) failed() bool {
	handled := r.handledFailures()
	isUnhandled := func(o *outcome) bool { return o.Status == states.Failed && !handled[o] }
	return r.env.Context.Err() != nil || slices.ContainsFunc(r.reported, isUnhandled)
}

// handledFailures returns the states whose failure is forgiven,
// since an onfail state with `onfail_stop: False` succeeded.
func (r *run) handledFailures() map[*outcome]bool {
	handled := map[*outcome]bool{}
	for _, n := range r.nodes {
		if n.outcome == nil || n.Low.Get("onfail_stop") != false {
			continue
		}
		for _, requisite := range r.resolver.Requisites(n.Chunk) {
			for _, target := range requisite.Target.Chunks {
				if requisite.Kind == compile.OnFail && target.ID == requisite.Target.Pattern {
					handled[r.nodes[target.Index].outcome] = n.outcome.Status == states.Succeeded
				}
			}
		}
	}
	return handled
}
