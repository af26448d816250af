package module

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type runArgs struct {
	Name     string `arg:",required"`
	Returner bind.Unsupported
	Extra    *value.Dict `arg:",extra"`
}

type checker = func(*states.Env, *runArgs) (states.Plan, error)

func init() {
	register := func(name, doc string, first checker) {
		states.Register(states.Spec[runArgs]{Name: name, Doc: doc, Check: first, Watch: check, Manages: manages})
	}
	idle := func(*states.Env, *runArgs) (states.Plan, error) { return states.Settled(""), nil }
	register("module.run", "Calls execution functions.", check)
	register("module.wait", "Calls execution functions when a watched state has changed.", idle)
	register("module.watch", "Is another name for module.wait.", idle)
}

// isNamed tells the two forms apart: in the newer one, every keyword is a function's dotted name.
func (a *runArgs) isNamed() bool {
	isPlain := func(key string) bool { return !strings.Contains(key, ".") }
	return a.Extra.Len() == 0 || slices.ContainsFunc(a.Extra.Names(), isPlain)
}

// functionOf drops the suffix that lets one function be called twice.
func functionOf(call string) string {
	name, _, _ := strings.Cut(call, ":")
	return name
}

func check(env *states.Env, a *runArgs) (states.Plan, error) {
	if a.isNamed() {
		return checkNamed(env, a.Name, a.Extra)
	}
	calls := a.Extra.Names()
	functions := make([]*states.Function, len(calls))
	var names, missing []string
	for i, call := range calls {
		name := functionOf(call)
		var err error
		functions[i], err = env.Modules.Function(env, name)
		if _, unknown := errors.AsType[*states.NotFoundError](err); unknown {
			missing = append(missing, name)
		} else if err != nil {
			return states.Plan{}, err
		}
		names = append(names, name)
	}
	if missing != nil {
		return states.Plan{}, fmt.Errorf("Unavailable function: %s.", strings.Join(missing, ", "))
	}
	prediction := "Function " + strings.Join(names, ", ") + " to be executed."
	plan := states.Predict(prediction, nil, func(host.Writer) (states.Result, error) {
		return callEach(env, functions, a.Extra), nil
	})
	plan.Extra = value.NewDict("name", value.ListOf(calls))
	return plan, nil
}

func callEach(env *states.Env, functions []*states.Function, calls *value.Dict) states.Result {
	result := states.Result{Changes: value.NewDict(), Extra: value.NewDict("name", value.ListOf(calls.Names()))}
	var failures, successes []string
	for i, call := range calls.Names() {
		returned, err := functions[i].Call(env, arguments(calls.Get(call)))
		dict, isDict := returned.(*value.Dict)
		switch {
		case err != nil:
			failures = append(failures, fmt.Sprintf("'%s' failed: %v", call, err))
		case !succeeded(returned) && isDict:
			reason := cmp.Or(dict.Text("comment"), "(error message N/A)")
			failures = append(failures, fmt.Sprintf("'%s' failed: %s", call, reason))
		case !succeeded(returned):
			failures = append(failures, fmt.Sprintf("'%s': False", call))
		default:
			result.Changes.Set(call, returned)
			if isDict {
				returned = cmp.Or(dict.Text("comment"), "Success")
			}
			successes = append(successes, call+": "+value.Str(returned))
		}
		if _, misfit := errors.AsType[*bind.Error](err); err != nil && !misfit {
			break // what follows may depend on it
		}
	}
	result.Comment = strings.Join(append(failures, successes...), ", ")
	if failures != nil {
		result.Status = states.Failed
	}
	return result
}

// arguments reads a list whose dicts are keywords, and whose other items are positional.
func arguments(given any) value.Args {
	args := value.Args{Keywords: value.NewDict()}
	for _, item := range value.OneOrMany(given) {
		if keywords, ok := item.(*value.Dict); ok {
			args.Keywords.Update(keywords)
		} else {
			args.Positional = append(args.Positional, item)
		}
	}
	return args
}

// succeeded is false for False, and for dicts with a false result or a retcode other than 0 at any depth.
func succeeded(returned any) bool {
	dict, isDict := returned.(*value.Dict)
	if !isDict {
		return !isFalse(returned)
	}
	for key, v := range dict.All() {
		nested, isDict := v.(*value.Dict)
		name, _ := key.(string)
		if name == "result" && isFalse(v) || name == "retcode" && !value.Equal(v, 0) || isDict && !succeeded(nested) {
			return false
		}
	}
	return true
}

func isFalse(v any) bool {
	flag, isFlag := v.(bool)
	return isFlag && !flag
}
