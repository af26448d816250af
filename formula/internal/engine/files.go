package engine

import (
	"formula/formula/internal/engine/compile"
	"formula/states"
)

// Rendered is the files that one state would write, or why they could not be made.
type Rendered struct {
	Chunk *compile.Chunk
	Files []states.Output
	Err   error
}

// Files renders what each state would write, whatever the host has now. States that write no whole file are left out.
func (p *Plan) Files() []Rendered { return Files(p.Env, p.Chunks) }

// Files is Plan.Files for some of the chunks.
func Files(env *states.Env, chunks []*compile.Chunk) []Rendered {
	for _, chunk := range chunks {
		if state := states.RegisteredState(chunk.State()); state != nil && state.Name == "file.accumulated" {
			_, _ = state.Check(chunk.Env(env), chunk.Arguments(state)) // only for what it gives the templates
		}
	}
	var all []Rendered
	for _, chunk := range chunks {
		state := states.RegisteredState(chunk.State())
		if state == nil || state.Outputs == nil || env.Context.Err() != nil {
			continue
		}
		files, err := state.Outputs(chunk.Env(env), chunk.Arguments(state))
		all = append(all, Rendered{chunk, files, err})
	}
	return all
}
