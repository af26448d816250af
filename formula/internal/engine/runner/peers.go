package runner

import (
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/jinja/value"
	"formula/states"
)

// conditionalKeys are the keywords with which a state may be skipped, or runs otherwise than those around it.
var conditionalKeys = []string{"onlyif", "unless", "creates", "parallel", "runas", "umask"}

// peers lists the states of a chunk's module that have yet to run. Only the goroutine that walks may call it.
func (r *run) peers(chunk *compile.Chunk) []states.Peer {
	var peers []states.Peer
	for _, n := range r.nodes {
		if n.Module == chunk.Module && n.outcome == nil && n.Index != chunk.Index {
			peers = append(peers, states.Peer{Low: n.Low, IsDue: r.isDue(n)})
		}
	}
	return peers
}

// isDue says whether a state will be called as it is written, and waits for nothing but its turn.
func (r *run) isDue(n *node) bool {
	const conditions = "global_state_conditions"
	if r.options.Only != "" || r.env.Opts.Flag(conditions) || r.env.Grains.Flag(conditions) || r.env.Pillar.Flag(conditions) {
		return false
	}
	hasKey := func(key string) bool { return n.Low.Has(key) }
	if slices.ContainsFunc(conditionalKeys, hasKey) || strings.Contains(value.Repr(n.Low), "__slot__") {
		return false
	}
	for _, q := range r.resolver.Requisites(n.Chunk) {
		if q.Kind != compile.Require && q.Kind != compile.Watch || len(q.Target.Chunks) == 0 {
			return false
		}
		for _, target := range q.Target.Chunks {
			other := r.nodes[target.Index]
			if other.done != nil || other.outcome == nil || other.outcome.Status != states.Succeeded {
				return false
			}
		}
	}
	return true
}
