package formula

import (
	"errors"
	"io/fs"
	"sync/atomic"

	"formula/formula/internal/engine"
	"formula/jinja/value"
)

// Plan is the states of one run, in their order.
type Plan struct {
	plan    *engine.Plan
	finish  func()
	applied atomic.Bool
}

// PlannedState is one call of a state function.
type PlannedState struct {
	// Function is the state function, such as file.managed.
	Function      string
	ID, Name, SLS string
	// Arguments are all that the state was given, requisites among them.
	Arguments map[string]any
}

// File is a file as a state wants it.
type File struct {
	Path    string
	Content []byte
	Mode    fs.FileMode // 0 when the state names none
}

// States lists the plan's states. A requisite may still pull one ahead when they run.
func (p *Plan) States() []PlannedState {
	all := make([]PlannedState, len(p.plan.Chunks))
	for i, chunk := range p.plan.Chunks {
		all[i] = PlannedState{
			Function: chunk.State(), ID: chunk.ID, Name: chunk.Name, SLS: chunk.SLS,
			Arguments: fromDict(chunk.Written()),
		}
	}
	return all
}

// Files renders every whole file that the states would write, whatever this machine has now.
// Along with an error, it returns the files that did render.
func (p *Plan) Files() (files []File, err error) {
	defer value.Catch(&err)
	var failures []error
	for _, rendered := range p.plan.Files() {
		failures = append(failures, rendered.Err)
		for _, output := range rendered.Files {
			files = append(files, File{Path: output.Path, Content: output.Content, Mode: output.Mode})
		}
	}
	return files, exportError(errors.Join(failures...))
}

// Apply runs the states, once. A state that fails is among the results: an error means that none ran.
// If the plan's context ends, it starts no more states, and returns what was done.
func (p *Plan) Apply() (_ *Results, err error) {
	defer value.Catch(&err)
	if p.applied.Swap(true) {
		return nil, errors.New("the plan has been applied already; compile another")
	}
	if err := p.plan.Env.Context.Err(); err != nil {
		return nil, err
	}
	p.plan.Env.Run.HostChanged() // the plan may have been made long ago
	run, err := p.plan.Apply()
	if err != nil {
		return nil, exportError(err)
	}
	results := &Results{Failed: run.Failed}
	for _, state := range run.States {
		results.States = append(results.States, exportResult(state))
	}
	return results, nil
}

// Close ends the plan's run, and stops any Python that it started.
func (p *Plan) Close() { p.finish() }
