// Package statemod registers the state.* execution functions, which compile states and run them.
package statemod

import (
	"errors"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/runner"
	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

// common is the keywords that all the functions take. Runs always wait for each other, so queue and concurrent change nothing.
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

// session is one call's view of the host, with its test mode, saltenv and pillar.
type session struct {
	env     *states.Env
	args    *common
	options runner.Options
}

// pillarError is the problems of a pillar that did not compile.
type pillarError []any

func (e pillarError) Error() string {
	return "Pillar failed to render:\n" + strings.Join(value.Strs(e), "\n")
}

// register adds a function that works in a session. Problems in the user's files are its result, as a list of messages.
func register[P any](name, outputter, doc string, call func(*states.Env, P) (any, error)) {
	states.RegisterFunction(name, doc, func(env *states.Env, args P) (any, error) {
		result, err := call(env, args)
		var uncompiled *compile.Error
		var badPillar pillarError
		switch {
		case errors.As(err, &uncompiled):
			return refuse(env, uncompiled.Messages()...), nil
		case errors.As(err, &badPillar):
			env.Run.SetRetcode(runner.ExitPillarError)
			if outputter == highstate {
				return value.NewList(append([]any{"Pillar failed to render with the following messages:"}, badPillar...)...), nil
			}
		}
		return result, err
	}).Outputter = outputter
}

const highstate = "highstate"

// refuse is the result of a run that could not start.
func refuse(env *states.Env, messages ...string) *value.List {
	env.Run.SetRetcode(runner.ExitCompileError)
	return value.ListOf(messages)
}

func open(env *states.Env, args *common, test any) (*session, error) {
	derived := *env.CalledFrom(states.FromState)
	derived.Opts = env.Opts.Copy()
	s := &session{env: &derived, args: args, options: runner.Options{Mock: args.Mock}}
	if err := s.applyLocalConfig(); err != nil {
		return nil, err
	}
	derived.Test = s.isTest(test)
	derived.Opts.Set("test", derived.Test)
	if args.Saltenv != "" {
		if env.Opts.Flag("lock_saltenv") && args.Saltenv != env.Opts.Text("saltenv") {
			return nil, errors.New("lock_saltenv is enabled, saltenv cannot be changed")
		}
		derived.Opts.Set("saltenv", args.Saltenv)
	}
	return s, s.loadPillar()
}

// isTest reads test= as Salt does: any value but False asks for test mode, as does `test: True` in pillar or grains.
func (s *session) isTest(given any) bool {
	if given != nil {
		return given != false
	}
	for _, key := range s.args.Extra.Names() {
		if strings.EqualFold(key, "test") && s.args.Extra.Flag(key) {
			return true
		}
	}
	return s.env.Test || s.env.Opts.Flag("test") || s.env.Grains.Get("test") == true || s.env.Pillar.Get("test") == true
}

func (s *session) loadPillar() error {
	override, isDict := s.args.Pillar.(*value.Dict)
	if !isDict && s.args.Pillar != nil {
		return errors.New("Pillar data must be formatted as a dictionary")
	}
	request := states.PillarRequest{Pillarenv: s.args.Pillarenv, Saltenv: s.args.Saltenv, Override: override}
	if request.Pillarenv == "" && s.env.Opts.Flag("pillarenv_from_saltenv") {
		request.Pillarenv = request.Saltenv
	}
	if request.Pillarenv != "" {
		s.env.Opts.Set("pillarenv", request.Pillarenv)
	}
	s.env.PillarRequest = request
	if override.Len() > 0 || request.Pillarenv != "" {
		return s.compilePillar()
	}
	return s.checkPillar()
}

func (s *session) compilePillar() error {
	pillar, err := s.env.Sources.Pillar(s.env, s.env.PillarRequest)
	if err != nil && !pillar.Has("_errors") {
		return pillarError{err.Error()}
	}
	s.env.Pillar = pillar
	s.env.Opts.Set("pillar", pillar)
	return s.checkPillar()
}

func (s *session) checkPillar() error {
	if problems := value.OneOrMany(s.env.Pillar.Get("_errors")); len(problems) > 0 && !s.args.Force {
		return pillarError(problems)
	}
	return nil
}

// render renders the SLS files that mods names, as a list or with commas.
func (s *session) render(mods any) (*compile.Tree, error) {
	if s.env.Opts.Text("saltenv") == "" {
		s.env.Opts.Set("saltenv", "base")
	}
	return compile.SLS(s.env, value.NewDict(s.env.Opts.Text("saltenv"), value.NewList(splitInput(mods)...)))
}

// apply compiles a tree and runs it.
func (s *session) apply(tree *compile.Tree) (any, error) {
	chunks, err := tree.Chunks()
	if err != nil {
		return nil, err
	}
	results, err := runner.Run(s.env, chunks, s.options)
	if err != nil {
		return nil, err
	}
	if s.args.Terse || s.env.Opts.Get("state_data") == "terse" {
		for _, tag := range results.Names() {
			if result := results.Child(tag); result.Flag("result") && !result.Flag("changes") {
				results.Delete(tag)
			}
		}
	}
	return results, nil
}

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
