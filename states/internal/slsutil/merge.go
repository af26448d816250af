package slsutil

import (
	"fmt"
	"strings"

	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/lookup"
)

func init() {
	states.RegisterFunction("slsutil.update", "Merges one dict into another, in place.", update)
	states.RegisterFunction("slsutil.merge", "Returns one dict merged over another, by a strategy.", mergeTwo)
	states.RegisterFunction("slsutil.merge_all", "Returns a list of dicts merged in order, by a strategy.", mergeAll)
}

type updateArgs struct {
	Dest            any  `arg:",required"`
	Upd             any  `arg:",required"`
	RecursiveUpdate bool `default:"true"`
	MergeLists      bool
}

func update(_ *states.Env, args *updateArgs) (any, error) {
	const name = "each argument of slsutil.update"
	dest, from := lookup.Dict(name, args.Dest), lookup.Dict(name, args.Upd)
	if args.RecursiveUpdate {
		merge.Update(dest, from, args.MergeLists)
	} else {
		dest.Update(from)
	}
	return dest, nil
}

// Method says how to merge.
type Method struct {
	Strategy   any    `default:"smart"`
	Renderer   string `default:"yaml"`
	MergeLists bool
}

func (m Method) apply(env *states.Env, a *value.Dict, b any) (*value.Dict, error) {
	strategy := value.Str(m.Strategy)
	switch strategy {
	case "smart":
		if strings.HasSuffix(m.Renderer, "yamlex") || strings.HasPrefix(m.Renderer, "yamlex_") {
			strategy = "aggregate"
		}
	case "recurse", "overwrite", "aggregate", "list", "none":
	default:
		// Real map.jinja files pass None here, and rely on Salt then leaving lists unmerged.
		env.Log.Warn(fmt.Sprintf("slsutil.merge has no strategy '%s', and uses 'recurse'", strategy))
		strategy = "none"
	}
	return merge.Merge(a, lookup.Dict(mergedValue, b), strategy, m.MergeLists)
}

const mergedValue = "each value that slsutil merges"

type mergeArgs struct {
	A any `arg:"obj_a,required"`
	B any `arg:"obj_b,required"`
	Method
}

func mergeTwo(env *states.Env, args *mergeArgs) (any, error) {
	return args.apply(env, lookup.Dict(mergedValue, args.A), args.B)
}

type mergeAllArgs struct {
	Lst []any `arg:",required"`
	Method
}

func mergeAll(env *states.Env, args *mergeAllArgs) (_ any, err error) {
	merged := value.NewDict()
	for _, next := range args.Lst {
		merged, err = args.apply(env, merged, next)
		if err != nil {
			return nil, err
		}
	}
	return merged, nil
}
