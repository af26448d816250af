package statemod

import (
	"fmt"
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/runner"
	"formula/jinja/value"
	"formula/states"
)

type applyArgs struct {
	Mods      any
	Test      any
	Exclude   any
	SyncMods  any
	Whitelist any
	common
}

type slsIDArgs struct {
	ID   string `arg:"id_,required"`
	Mods any    `arg:",required"`
	Test any
	common
}

func init() {
	register("state.apply", highstate, "Applies the named SLS files, or the top file if none is named.", apply)
	register("state.sls", highstate, "Applies the named SLS files.", applySLS)
	register("state.test", highstate, "Shows what state.apply would change, and changes nothing.",
		func(env *states.Env, args *applyArgs) (any, error) {
			args.Test = true
			return apply(env, args)
		})
	register("state.sls_id", highstate, "Applies one ID of the named SLS files, and what it requires.", applyID)
}

func apply(env *states.Env, args *applyArgs) (any, error) {
	if value.Truth(args.Mods) {
		return applySLS(env, args)
	}
	return applyHighstate(env, &highstateArgs{Test: args.Test, common: args.common, Exclude: args.Exclude, Whitelist: args.Whitelist})
}

func applySLS(env *states.Env, args *applyArgs) (any, error) {
	if args.Mods == nil {
		return nil, fmt.Errorf("state.sls: missing the required argument 'mods'")
	}
	if reasons := disabled(env, value.Strs(splitInput(args.Mods))); len(reasons) > 0 {
		return refuse(env, reasons...), nil
	}
	if value.Truth(args.SyncMods) {
		kinds := value.Strs(splitInput(args.SyncMods))
		if args.SyncMods == true || slices.Contains(kinds, "all") {
			kinds = nil
		}
		if _, err := env.Modules.Sync(env, kinds...); err != nil {
			return nil, err
		}
	}
	s, err := open(env, &args.common, args.Test)
	if err != nil {
		return nil, err
	}
	tree, err := s.render(args.Mods)
	if err != nil {
		return nil, err
	}
	tree.Exclude(splitInput(args.Exclude))
	return s.apply(tree)
}

func applyID(env *states.Env, args *slsIDArgs) (any, error) {
	s, tree, err := openSLS(env, &args.common, args.Test, args.Mods)
	if err != nil {
		return nil, err
	}
	chunks, err := tree.WithRequisites()
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(chunks, func(chunk *compile.Chunk) bool { return chunk.ID == args.ID }) {
		return nil, fmt.Errorf("No matches for ID '%s' found in SLS '%s' within saltenv '%s'",
			args.ID, strings.Join(value.Strs(splitInput(args.Mods)), ","), s.env.Opts.Text("saltenv"))
	}
	s.options.Only = args.ID
	return runner.Run(s.env, chunks, s.options)
}

func openSLS(env *states.Env, args *common, test, mods any) (*session, *compile.Tree, error) {
	s, err := open(env, args, test)
	if err != nil {
		return nil, nil, err
	}
	tree, err := s.render(mods)
	return s, tree, err
}
