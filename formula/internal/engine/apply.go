package engine

import (
	"formula/formula/internal/engine/runner"
	"formula/formula/internal/problem"
	"formula/formula/internal/result"
	"formula/states"
)

// Apply takes a selection through every stage.
func (s *Session) Apply(selection Selection) (*result.Run, error) {
	if err := selection.CheckEnabled(s.Env); err != nil { // first, since rendering may run commands
		return nil, err
	}
	plan, err := s.Plan(selection)
	if err != nil {
		return nil, err
	}
	return plan.Apply()
}

// Apply runs the states, or in test mode predicts them. An error means that no state ran.
// If the context ends, it starts no more states, and returns what was done.
func (p *Plan) Apply() (*result.Run, error) {
	if err := p.admit(); err != nil {
		return nil, err
	}
	if p.Env.Opts.Flag(MaskSecrets) && p.Env.Chunk == nil { // a state may act on the results of those that it runs
		p.mask = newResultMask(p.Env.Run)
	}
	results, err := p.run()
	p.mask.results(results)
	if salt := handbackOf(p.Env); salt != nil && p.Env.Chunk == nil {
		salt.Summarize(p.Env.Log)
	}
	return results, err
}

func (p *Plan) run() (*result.Run, error) {
	options := runner.Options{Mock: p.Mock, Only: p.onlyID, IgnoreRequisites: p.Tree == nil, Send: p.send}
	if p.Env.Test || p.Mock {
		return runner.Run(p.Env, p.Chunks, options), nil
	}
	release, err := p.Env.Run.Lock(p.Env.Context)
	if err != nil {
		return nil, err
	}
	defer release()
	recoverFiles(p.Env) // the run that we waited for may have been killed
	return p.runRecorded(options)
}

// admit holds every reason to refuse a whole run before it changes anything.
func (p *Plan) admit() error {
	if p.selection.Top && p.isEmpty {
		return NothingToRun(problem.NoStates, p.Env.Opts.Text("id"))
	}
	if err := p.selection.CheckEnabled(p.Env); err != nil {
		return err
	}
	return p.refuseGaps()
}

// send is the way out of the engine for the events of a run.
func (p *Plan) send(event states.Event) {
	if finished, ok := event.(result.StateFinished); ok && handbackOf(p.Env) != nil {
		handbackOf(p.Env).Mark(finished.State)
	}
	if p.Env.Chunk == nil { // the states that a state runs are reported in that state's result
		p.Env.Run.Send(p.mask.event(event))
	}
}
