// Package statemod registers the state.* functions. It turns Salt's arguments into calls of the engine,
// and the engine's results and problems into the shapes that Salt returns.
package statemod

import (
	"errors"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/problem"
	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

// common is the keywords that all the functions take.
// Runs always wait for each other, so queue and concurrent change nothing.
type common struct {
	Queue       bind.Ignored
	Concurrent  bind.Ignored
	Saltenv     string
	Pillarenv   string
	Pillar      any
	Mock        bool
	Force       bool
	Terse       bool
	Localconfig string
	PillarEnc   bind.Unsupported
	Cache       bind.Unsupported
	Extra       *value.Dict `arg:",extra"`
}

// Exit statuses under --retcode-passthrough.
const (
	exitCompileError = 1
	exitStateFailed  = 2
	exitPillarError  = 5
)

// highstate is the outputter of the functions that apply states.
const highstate = "highstate"

// register adds a function. As in Salt, problems in the user's files are its result and not its error.
func register[P any](name, outputter, doc string, call func(*states.Env, P) (any, error)) {
	function := states.RegisterFunction(name, doc, func(env *states.Env, args P) (any, error) {
		returned, err := call(env, args)
		if problems, ok := errors.AsType[problem.List](err); ok {
			return describe(env, problems, outputter)
		}
		return returned, err
	})
	function.Outputter = outputter
}

// describe gives problems the shape and the exit status that Salt gives them.
func describe(env *states.Env, problems problem.List, outputter string) (any, error) {
	switch {
	case problems.Has(problem.NoMatch):
		return noStates(env, "No Top file or master_tops data matches found."), nil
	case problems.Has(problem.NoStates):
		return noStates(env, "No states found for this minion"), nil
	case !problems.Has(problem.Pillar):
		return refuse(env, problems.Messages()...), nil
	}
	env.Run.SetRetcode(exitPillarError)
	if outputter != highstate {
		return nil, errors.New("Pillar failed to render:\n" + problems.Error())
	}
	heading := []string{"Pillar failed to render with the following messages:"}
	return value.ListOf(append(heading, problems.Messages()...)), nil
}

// refuse is the result of a run that could not start.
func refuse(env *states.Env, messages ...string) *value.List {
	env.Run.SetRetcode(exitCompileError)
	return value.ListOf(messages)
}

// noStates is the result of a highstate that has nothing to run.
func noStates(env *states.Env, comment string) *value.Dict {
	env.Run.SetRetcode(exitStateFailed)
	return value.NewDict(engine.NoStatesTag, value.NewDict(
		"result", false, "comment", comment, "name", "No States", "changes", value.NewDict(), "__run_num__", 0))
}

// open starts the session of one call. Test is its test= argument.
func (c *common) open(env *states.Env, test any) (*engine.Session, error) {
	settings, err := localConfig(c.Localconfig, env.Opts)
	if err != nil {
		return nil, err
	}
	pillar, isDict := c.Pillar.(*value.Dict)
	if !isDict && c.Pillar != nil {
		return nil, errors.New("Pillar data must be formatted as a dictionary")
	}
	return engine.Resume(env, engine.Overrides{
		Test: c.testMode(test), Saltenv: c.Saltenv, Pillarenv: c.Pillarenv, Pillar: pillar,
		Settings: settings, Force: c.Force,
	})
}

// testMode reads test= as Salt does: any value but False asks for test mode, and so do Test= and TEST=.
func (c *common) testMode(given any) *bool {
	if given != nil {
		return new(given != false)
	}
	for _, key := range c.Extra.Names() {
		if strings.EqualFold(key, "test") && c.Extra.Flag(key) {
			return new(true)
		}
	}
	return nil
}

// applySelection is a whole run of SLS files.
func (c *common) applySelection(env *states.Env, test any, selection engine.Selection) (any, error) {
	session, err := c.open(env, test)
	if err != nil {
		return nil, err
	}
	return c.apply(session.Plan(selection))
}

// apply runs a plan, unless making it gave an error. It sets the exit status, and returns the results by tag.
func (c *common) apply(plan *engine.Plan, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	plan.Mock = c.Mock
	results, err := plan.Apply()
	if err != nil {
		return nil, err
	}
	plan.Env.Run.SetRetcode(0)
	if results.Failed || len(results.States) == 0 {
		plan.Env.Run.SetRetcode(exitStateFailed)
	}
	isSingle := plan.Tree == nil
	return results.Returns(!isSingle && (c.Terse || engine.IsTerse(plan.Env))), nil
}

// splitNames is splitInput for names.
func splitNames(given any) []string { return value.Strs(splitInput(given)) }

// splitInput returns the items of a list, or the parts of text with commas.
func splitInput(given any) []any {
	if items, ok := value.AsItems(given); ok || given == nil {
		return items
	}
	var parts []any
	for part := range strings.SplitSeq(value.Str(given), ",") {
		parts = append(parts, strings.TrimSpace(part))
	}
	return parts
}
