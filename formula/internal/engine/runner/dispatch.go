package runner

import (
	"fmt"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/jinja/value"
	"formula/states"
)

// call runs a state whose requisites allow it. If it changes nothing, reaction, if not nil, is called in turn.
func (r *run) call(n *node, reaction *compile.Chunk) {
	env := r.env
	isParallel := n.Low.Flag("parallel")
	if isParallel {
		r.parallel.makeRoom()
		env = r.isolated(n)
	} else {
		awaitAll(r.parallel.rivals(r.env, n))
	}
	if r.env.Context.Err() != nil {
		return
	}
	r.announce(n)
	env, done := timed(env, n.Chunk)
	c := r.newCall(env, n.Chunk)
	early := c.begin()
	finish := func() *outcome {
		defer done()
		o := c.retry(c.finish(early))
		if reaction == nil || o.changed() && !o.AwaitsWatch || o.guarded || o.invalid || r.env.Context.Err() != nil {
			return o
		}
		second := r.newCall(env, reaction)
		reacted := second.retry(second.once())
		reacted.calls += o.calls
		if o.AwaitsWatch {
			reacted.include(o)
		}
		return reacted
	}
	if early == nil && isParallel {
		r.spawn(n, finish)
	} else {
		r.record(n, finish())
	}
	r.reload(n)
}

// include adds to a reaction's outcome what the state itself did before it.
func (o *outcome) include(first *outcome) {
	changes := value.NewDict()
	changes.Update(first.Changes)
	changes.Update(o.Changes)
	o.Changes = changes
	o.Comment = first.Comment + "\n" + o.Comment
	o.Reversals = append(first.Reversals, o.Reversals...)
	if first.Status == states.Failed {
		o.Status = states.Failed
	}
}

// timed announces a state as work of the run. The state is then called with the Env returned.
func timed(env *states.Env, chunk *compile.Chunk) (_ *states.Env, done func()) {
	if !env.Run.Timed {
		return env, func() {}
	}
	name := chunk.State() + " " + chunk.ID
	if chunk.Module == "cmd" && chunk.ID == chunk.Name && strings.ContainsAny(chunk.ID, " \t\n=") {
		// The ID is the command's text, which may hold secrets.
		name = fmt.Sprintf("%s (state %d, in %s)", chunk.State(), chunk.Index+1, chunk.SLS)
	}
	derived := *env
	derived.Context, done = env.Run.Begin(env.Context, states.Work{Kind: states.StateWork, Name: name})
	return &derived, done
}

// reload refreshes what a state asks to have refreshed. Parallel states read all of it, so they end first.
func (r *run) reload(n *node) {
	grains, pillar := n.Low.Flag("reload_grains"), n.Low.Flag("reload_pillar")
	if n.Low.Flag("reload_modules") || n.Low.Flag("force_reload_modules") {
		r.env.Run.HostChanged()
	}
	if !grains && !pillar || r.env.Context.Err() != nil {
		return
	}
	r.parallel.wait()
	if grains {
		if err := r.env.Sources.RefreshGrains(r.env); err != nil {
			r.haltStale(n, "grains", err)
		}
	}
	if pillar {
		fresh, err := r.env.Sources.Pillar(r.env, r.env.PillarRequest)
		if err != nil {
			r.haltStale(n, "pillar", err)
		} else if fresh != r.env.Pillar {
			r.env.Pillar.Clear()
			r.env.Pillar.Update(fresh)
		}
	}
}

// haltStale fails a state whose reload failed, and ends the run: later states would use the wrong data.
func (r *run) haltStale(n *node, what string, err error) {
	published := n.outcome.published
	published.Status = states.Failed
	published.Comment += "\nThe run stopped, since " + what + " could not be reloaded: " + err.Error()
	published.Return.Update(value.NewDict("result", false, "comment", published.Comment))
	n.outcome.Status = states.Failed
	r.halted = true
	r.stale = true
}
