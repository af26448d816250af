package statemod

import (
	"errors"

	"formula/formula/internal/engine"
	"formula/formula/internal/problem"
	"formula/jinja/value"
	"formula/states"
)

type showSLSArgs struct {
	Mods any `arg:",required"`
	Test any
	common
}

type idExistsArgs struct {
	IDs any `arg:"ids,required"`
	showSLSArgs
}

func init() {
	register("state.show_sls", "", "Returns the high data of the named SLS files.", showSLS)
	register("state.show_low_sls", "", "Returns the states of the named SLS files as they are declared, in order.",
		func(env *states.Env, args *showSLSArgs) (any, error) { return lowData(declared(env, args)) })
	register("state.sls_exists", "", "Says whether the named SLS files exist and compile.", slsExists)
	register("state.id_exists", "", "Says whether the named SLS files declare all those IDs.", idExists)
	register("state.show_top", "", "Returns the SLS files that the top file gives this host, by environment.", showTop)
	register("state.show_highstate", "", "Returns the high data of the highstate.", showHighstate)
	register("state.show_lowstate", "", "Returns the states of the highstate, fully compiled and in order.",
		func(env *states.Env, args *common) (any, error) { return lowData(lowstate(env, args)) })
	register("state.show_states", "",
		"Returns the SLS files that the highstate takes states from, in order.", showStates)
	register("state.show_state_usage", "",
		"Returns which SLS files the top file names for this host, and which it does not.", showUsage)
}

func showSLS(env *states.Env, args *showSLSArgs) (any, error) {
	compiled, err := args.compileSLS(env, args.Test, args.Mods)
	if err != nil {
		return nil, err
	}
	return compiled.Tree.High, compiled.Tree.Verify()
}

func declared(env *states.Env, args *showSLSArgs) (*engine.Plan, error) {
	compiled, err := args.compileSLS(env, args.Test, args.Mods)
	if err != nil {
		return nil, err
	}
	return compiled.PlanAsDeclared()
}

func lowData(plan *engine.Plan, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return plan.LowData(), nil
}

func slsExists(env *states.Env, args *showSLSArgs) (any, error) {
	_, err := showSLS(env, args)
	if problems, ok := errors.AsType[problem.List](err); ok && !problems.Has(problem.Pillar) {
		refuse(env)
		return false, nil
	}
	return true, err
}

func idExists(env *states.Env, args *idExistsArgs) (any, error) {
	plan, err := declared(env, &args.showSLSArgs)
	if err != nil {
		return nil, errors.New(err.Error()) // a list of problems would be true in a template
	}
	ids := map[string]bool{}
	for _, chunk := range plan.Chunks {
		ids[chunk.ID] = true
	}
	for _, id := range splitNames(args.IDs) {
		if !ids[id] {
			return false, nil
		}
	}
	return true, nil
}

func showTop(env *states.Env, args *common) (any, error) { return matchTop(env, args) }

func matchTop(env *states.Env, args *common) (*value.Dict, error) {
	session, err := args.open(env, nil)
	if err != nil {
		return nil, err
	}
	return session.Top("")
}

// compileTop takes a top file that gives the host nothing as an empty highstate.
func compileTop(env *states.Env, args *common) (*engine.Compiled, error) {
	session, err := args.open(env, nil)
	if err != nil {
		return nil, err
	}
	compiled, err := session.Compile(engine.Selection{Top: true})
	if problem.Split(err).Has(problem.NoMatch) {
		return session.FromHigh(value.NewDict()), nil
	}
	return compiled, err
}

func showHighstate(env *states.Env, args *common) (any, error) {
	compiled, err := compileTop(env, args)
	if err != nil {
		return nil, err
	}
	if compiled.Tree.High.Len() == 0 {
		env.Run.SetRetcode(exitStateFailed)
	}
	return compiled.Tree.High, nil
}

func lowstate(env *states.Env, args *common) (*engine.Plan, error) {
	compiled, err := compileTop(env, args)
	if err != nil {
		return nil, err
	}
	return compiled.Plan()
}

func showStates(env *states.Env, args *common) (any, error) {
	plan, err := lowstate(env, args)
	if err != nil {
		return nil, err
	}
	var names value.Dict
	for _, chunk := range plan.Chunks {
		names.Set(chunk.SLS, true)
	}
	return value.NewList(names.Keys()...), nil
}

func showUsage(env *states.Env, args *common) (any, error) {
	matches, err := matchTop(env, args)
	if err != nil {
		return nil, err
	}
	usage := value.NewDict()
	for _, saltenv := range env.Files.Environments() {
		names, err := states.ListSLS(env.Files, saltenv)
		if err != nil {
			return nil, err
		}
		usage.Set(saltenv, usageOf(names, value.OneOrMany(matches.Get(saltenv))))
	}
	return usage, nil
}

func usageOf(names []string, matched []any) *value.Dict {
	isMatched := map[string]bool{}
	for _, name := range value.Strs(matched) {
		isMatched[name] = true
	}
	used, unused := value.NewList(), value.NewList()
	for _, name := range names {
		if isMatched[name] {
			used.Append(name)
		} else {
			unused.Append(name)
		}
	}
	return value.NewDict("used", used, "unused", unused, "count_all", len(names), "count_used", len(used.Items),
		"count_unused", len(unused.Items))
}
