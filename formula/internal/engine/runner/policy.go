package runner

import (
	"fmt"
	"slices"

	"formula/formula/internal/engine/compile"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
)

// DisabledGrain lists the state functions and SLS files that must not run on a host.
const DisabledGrain = "state_runs_disabled"

// withoutDisabled fails the states whose function is disabled, and returns the rest.
func (r *run) withoutDisabled(chunks []*compile.Chunk) []*compile.Chunk {
	patterns := value.Strs(value.OneOrMany(r.env.Grains.Get(DisabledGrain)))
	if len(patterns) == 0 {
		return chunks
	}
	var enabled []*compile.Chunk
	for _, chunk := range chunks {
		i := slices.IndexFunc(patterns, func(pattern string) bool { return pyre.Glob(pattern, chunk.State()) })
		if i < 0 {
			enabled = append(enabled, chunk)
			continue
		}
		const format = `The state function "%s" is currently disabled by "%s"; state.enable %[2]s allows it again.`
		comment := fmt.Sprintf(format, chunk.State(), patterns[i])
		r.report(&node{Chunk: chunk, tag: chunk.Tag()}, failure(comment))
	}
	r.halted = false // a disabled state never fails hard
	return enabled
}

// checkGlobalConditions returns the outcome of a state that global_state_conditions keeps from this host, or nil.
func (c *call) checkGlobalConditions() *outcome {
	const key = "global_state_conditions"
	var expressions []any
	for _, source := range [...]*value.Dict{c.env.Opts, c.env.Grains, c.env.Pillar} {
		if rules := source.Child(key); rules != nil {
			for _, scope := range [...]string{"*", c.Module, c.State()} {
				expressions = append(expressions, value.OneOrMany(rules.Get(scope))...)
			}
			break
		}
	}
	if len(expressions) == 0 {
		return nil
	}
	for _, expression := range expressions {
		if matches, err := c.env.Call("match.compound", value.Positional(expression)); err != nil {
			return refusal(fmt.Errorf("%s: %w", key, err))
		} else if value.Truth(matches) {
			return nil
		}
	}
	return newOutcome(states.Result{
		Status: states.Pending, Comment: "Failed to meet global state conditions. State not called.",
	})
}
