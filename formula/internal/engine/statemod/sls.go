package statemod

import (
	"fmt"
	"slices"
	"strings"

	"formula/formula/internal/engine"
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
	return applyHighstate(env, &highstateArgs{
		Test: args.Test, common: args.common, Exclude: args.Exclude, Whitelist: args.Whitelist,
	})
}

func applySLS(env *states.Env, args *applyArgs) (any, error) {
	if args.Mods == nil {
		return nil, fmt.Errorf("state.sls: missing the required argument 'mods'")
	}
	selection := engine.Selection{SLS: splitNames(args.Mods), Exclude: splitInput(args.Exclude)}
	if err := selection.CheckEnabled(env); err != nil {
		return nil, err
	}
	if value.Truth(args.SyncMods) {
		kinds := splitNames(args.SyncMods)
		if args.SyncMods == true || slices.Contains(kinds, "all") {
			kinds = nil
		}
		if _, err := env.Modules.Sync(env, kinds...); err != nil {
			return nil, err
		}
	}
	return args.applySelection(env, args.Test, selection)
}

func applyID(env *states.Env, args *slsIDArgs) (any, error) {
	compiled, err := args.compileSLS(env, args.Test, args.Mods)
	if err != nil {
		return nil, err
	}
	plan, err := compiled.PlanID(args.ID)
	if err == nil && plan == nil {
		err = fmt.Errorf("No matches for ID '%s' found in SLS '%s' within saltenv '%s'",
			args.ID, strings.Join(splitNames(args.Mods), ","), compiled.Env.Opts.Text("saltenv"))
	}
	return args.apply(plan, err)
}

// compileSLS renders the SLS files that mods names, as a list or with commas.
func (c *common) compileSLS(env *states.Env, test, mods any) (*engine.Compiled, error) {
	session, err := c.open(env, test)
	if err != nil {
		return nil, err
	}
	return session.Compile(engine.Selection{SLS: splitNames(mods)})
}
