package statemod

import (
	"errors"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/runner"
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
	register("state.show_states", "", "Returns the SLS files that the highstate takes states from, in order.", showStates)
	register("state.show_state_usage", "", "Returns which SLS files the top file names for this host, and which it does not.", showUsage)
}

func showSLS(env *states.Env, args *showSLSArgs) (any, error) {
	_, tree, err := openSLS(env, &args.common, args.Test, args.Mods)
	if err != nil {
		return nil, err
	}
	return tree.High, tree.Verify()
}

func declared(env *states.Env, args *showSLSArgs) ([]*compile.Chunk, error) {
	_, tree, err := openSLS(env, &args.common, args.Test, args.Mods)
	if err != nil {
		return nil, err
	}
	return tree.Declared()
}

func lowData(chunks []*compile.Chunk, err error) (any, error) {
	lows := make([]any, len(chunks))
	for i, chunk := range chunks {
		lows[i] = chunk.Low
	}
	return value.NewList(lows...), err
}

func slsExists(env *states.Env, args *showSLSArgs) (any, error) {
	_, err := showSLS(env, args)
	if uncompiled := (*compile.Error)(nil); errors.As(err, &uncompiled) {
		refuse(env)
		return false, nil
	}
	return true, err
}

func idExists(env *states.Env, args *idExistsArgs) (any, error) {
	chunks, err := declared(env, &args.showSLSArgs)
	if err != nil {
		return nil, errors.New(err.Error()) // a list of problems would be true in a template
	}
	ids := map[string]bool{}
	for _, chunk := range chunks {
		ids[chunk.ID] = true
	}
	for _, id := range value.Strs(splitInput(args.IDs)) {
		if !ids[id] {
			return false, nil
		}
	}
	return true, nil
}

func openTop(env *states.Env, args *common) (*session, *value.Dict, error) {
	s, err := open(env, args, nil)
	if err != nil {
		return nil, nil, err
	}
	matches, err := s.matches("")
	return s, matches, err
}

func showTop(env *states.Env, args *common) (any, error) {
	_, matches, err := openTop(env, args)
	return matches, err
}

func renderTop(env *states.Env, args *common) (*compile.Tree, error) {
	s, matches, err := openTop(env, args)
	if err != nil {
		return nil, err
	}
	return compile.SLS(s.env, matches)
}

func showHighstate(env *states.Env, args *common) (any, error) {
	tree, err := renderTop(env, args)
	if err != nil {
		return nil, err
	}
	if tree.High.Len() == 0 {
		env.Run.SetRetcode(runner.ExitStateFailed)
	}
	return tree.High, nil
}

func lowstate(env *states.Env, args *common) ([]*compile.Chunk, error) {
	tree, err := renderTop(env, args)
	if err != nil {
		return nil, err
	}
	return tree.Chunks()
}

func showStates(env *states.Env, args *common) (any, error) {
	chunks, err := lowstate(env, args)
	var names value.Dict
	for _, chunk := range chunks {
		names.Set(chunk.SLS, true)
	}
	return value.NewList(names.Keys()...), err
}

func showUsage(env *states.Env, args *common) (any, error) {
	_, matches, err := openTop(env, args)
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
	return value.NewDict("used", used, "unused", unused, "count_all", len(names), "count_used", len(used.Items), "count_unused", len(unused.Items))
}
