package statemod

import (
	"strings"

	"formula/formula/internal/engine"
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
			return args.applySelection(env, args.Test, args.selection(strings.TrimPrefix(args.Topfn, "salt://")))
		})
}

func (a *highstateArgs) selection(topFile string) engine.Selection {
	return engine.Selection{
		Top: true, TopFile: topFile, SyncModules: true,
		Whitelist: splitNames(a.Whitelist), Exclude: splitInput(a.Exclude),
	}
}

func applyHighstate(env *states.Env, args *highstateArgs) (any, error) {
	selection := args.selection("")
	if selection.CheckEnabled(env) != nil {
		env.Run.SetRetcode(exitCompileError)
		const reason = "The highstate is disabled; state.enable highstate allows it again"
		return value.NewDict("name", reason, "result", "False", "comment", "Disabled"), nil
	}
	return args.applySelection(env, args.Test, selection)
}
