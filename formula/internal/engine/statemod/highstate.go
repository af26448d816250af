package statemod

import (
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/runner"
	"formula/formula/internal/input/top"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

type highstateArgs struct {
	Test any
	common
	Exclude   any
	Whitelist any
}

type topArgs struct {
	Topfn string `arg:",required"`
	highstateArgs
}

func init() {
	register("state.highstate", highstate, "Applies the SLS files that the top file gives this host.", applyHighstate)
	register("state.top", highstate, "Applies another top file than the configured one.",
		func(env *states.Env, args *topArgs) (any, error) {
			return applyTop(env, strings.TrimPrefix(args.Topfn, "salt://"), &args.highstateArgs)
		})
}

func applyHighstate(env *states.Env, args *highstateArgs) (any, error) {
	if len(disabled(env, []string{"highstate"})) > 0 {
		env.Run.SetRetcode(runner.ExitCompileError)
		return value.NewDict("name", "The highstate is disabled; state.enable highstate allows it again", "result", "False", "comment", "Disabled"), nil
	}
	return applyTop(env, "", args)
}

func applyTop(env *states.Env, file string, args *highstateArgs) (any, error) {
	s, err := open(env, &args.common, args.Test)
	if err != nil {
		return nil, err
	}
	matches, err := s.matches(file)
	if err != nil {
		return nil, err
	}
	if matches.Len() == 0 {
		return noStates(env, "No Top file or master_tops data matches found."), nil
	}
	if err := s.sync(); err != nil {
		return nil, err
	}
	tree, err := compile.SLS(s.env, onlyListed(matches, splitInput(args.Whitelist)))
	if err != nil {
		return nil, err
	}
	tree.Exclude(splitInput(args.Exclude))
	if tree.High.Len() == 0 {
		return noStates(env, "No states found for this minion"), nil
	}
	return s.apply(tree)
}

// matches reads the top file. A fault in it is a compile error.
func (s *session) matches(file string) (*value.Dict, error) {
	matches, err := top.States(s.env, file)
	if err != nil {
		return nil, &compile.Error{Problems: []*diag.Error{{Err: err}}}
	}
	return matches, nil
}

// sync loads the file roots' own modules. Pillar may depend on their grains.
func (s *session) sync() error {
	if autoload, set := s.env.Opts.LookupText("autoload_dynamic_modules"); set && !value.Truth(autoload) {
		return nil
	}
	synced, err := s.env.Modules.Sync(s.env)
	if err != nil || !synced.Flag("grains") {
		return err
	}
	return s.compilePillar()
}

func onlyListed(matches *value.Dict, listed []any) *value.Dict {
	if len(listed) == 0 {
		return matches
	}
	kept := value.NewDict()
	for saltenv, names := range matches.All() {
		unlisted := func(name any) bool { return value.Index(listed, name) < 0 }
		kept.Set(saltenv, value.NewList(slices.DeleteFunc(slices.Clone(value.OneOrMany(names)), unlisted)...))
	}
	return kept
}

// noStates is Salt's result for a highstate that has nothing to run.
func noStates(env *states.Env, comment string) *value.Dict {
	env.Run.SetRetcode(runner.ExitStateFailed)
	return value.NewDict("no_|-states_|-states_|-None",
		value.NewDict("result", false, "comment", comment, "name", "No States", "changes", value.NewDict(), "__run_num__", 0))
}
