// Package preview works out a run's states and files without applying any.
package preview

import (
	"fmt"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/input/top"
	"formula/jinja/value"
	"formula/states"
)

// Compile returns the states of those SLS names, or with none of the top file, in their order.
// With an error, the tree holds what did render, if anything did.
func Compile(env *states.Env, sls []string) (*compile.Tree, []*compile.Chunk, error) {
	tree, err := Load(env, sls)
	if err != nil {
		return tree, nil, err
	}
	chunks, err := tree.Chunks()
	return tree, chunks, err
}

// Load is the first half of Compile: it renders the SLS files.
func Load(env *states.Env, sls []string) (*compile.Tree, error) {
	saltenv := env.Opts.Text("saltenv")
	if saltenv == "" {
		saltenv = "base"
	}
	matches := value.NewDict(saltenv, value.ListOf(sls))
	if len(sls) == 0 {
		var err error
		if matches, err = top.States(env, ""); err != nil {
			return nil, err
		}
		if matches.Len() == 0 {
			return nil, NoMatch(env.Opts.Text("id"))
		}
	}
	return compile.SLS(env, matches)
}

// NoMatch is the error of a top file that gives a host nothing.
func NoMatch(id string) error {
	return fmt.Errorf("the top file gives no state to the ID '%s'; --id sets another", id)
}

// Rendered is the files that one state would write, or why they could not be made.
type Rendered struct {
	Chunk *compile.Chunk
	Files []states.Output
	Err   error
}

// Files renders what each state would write, whatever the host has now. States that write no whole file are left out.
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
