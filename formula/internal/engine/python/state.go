package python

import (
	"fmt"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

const watchFunction = "mod_watch"

// State returns the file roots' own state of that name. Both results are nil if no file claims it.
func (r *Runtime) State(env *states.Env, name string) (*states.State, *Unavailable) {
	m, why := r.find(env, States, name)
	if m == nil {
		return nil, why
	}
	_, function, _ := strings.Cut(name, ".")
	state := &states.State{
		Name: name, Doc: m.functions.Child(function).Text("doc"),
		Signature: func() *bind.Signature { return m.signature(function) },
		Check:     func(env *states.Env, args *value.Dict) (states.Plan, error) { return r.plan(env, m, function, args) },
	}
	if m.functions.Has(watchFunction) {
		state.Watch = func(env *states.Env, args *value.Dict) (states.Plan, error) {
			return r.plan(env, m, watchFunction, watchArguments(m.signature(watchFunction), args, env.Chunk, function))
		}
	}
	return state, nil
}

// plan fits a function that both checks and acts to the contract. In test mode it only predicts, so it is the check.
// Otherwise nothing is known until it has run, so it is the plan's Apply.
func (r *Runtime) plan(env *states.Env, m *module, function string, args *value.Dict) (states.Plan, error) {
	run := func(host.Writer) (states.Result, error) {
		returned, err := r.request(env, m.path, "state", value.NewDict("file", m.name, "function", function, "kwargs", args))
		if isFormulasFault(err) {
			err = fmt.Errorf("An exception occurred in this state: %w", err)
		}
		if err != nil {
			return states.Result{}, err
		}
		return readResult(m.path, returned)
	}
	if !env.Test {
		return states.Predict("", nil, run), nil
	}
	result, err := run(nil)
	return states.Plan{Result: result}, err
}

// watchArguments are those of the state that mod_watch takes, and any of the runner's keywords that it names.
func watchArguments(signature *bind.Signature, args, low *value.Dict, function string) *value.Dict {
	offered := args.Copy()
	offered.Set("sfun", function)
	taken := value.NewDict()
	for _, name := range signature.Names() {
		if low.Has(name) {
			taken.Set(name, low.Get(name))
		}
	}
	for _, name := range offered.Names() {
		if signature.TakesExtra() || signature.Has(name) {
			taken.Set(name, offered.Get(name))
		}
	}
	return taken
}

func readResult(path string, returned any) (states.Result, error) {
	malformed := func(format string, args ...any) (states.Result, error) {
		return states.Result{}, diag.Errorf(diag.Position{File: path}, "Malformed state return: "+format, args...)
	}
	dict, ok := returned.(*value.Dict)
	if !ok {
		return malformed("it must be a dict, not a %s", value.TypeName(returned))
	}
	for _, key := range []string{"name", "result", "changes", "comment"} {
		if !dict.Has(key) {
			return malformed("it has no '%s'", key)
		}
	}
	result := states.Result{Changes: dict.Child("changes"), Extra: dict}
	if result.Changes == nil {
		return malformed("'changes' must be a dict, not a %s", value.TypeName(dict.Get("changes")))
	}
	result.Comment = strings.Join(value.Strs(value.OneOrMany(dict.Get("comment"))), "\n")
	if dict.Get("result") == nil {
		result.Status = states.Pending
	} else if !dict.Flag("result") {
		result.Status = states.Failed
	}
	for _, key := range []string{"result", "changes", "comment"} {
		dict.Delete(key)
	}
	return result, nil
}

// runState is a call through __states__, which no requisite or guard is part of.
func runState(env *states.Env, state *states.State, args value.Args) (any, error) {
	keywords, names := args.Keywords.Copy(), []string{"name"}
	if state.Signature != nil {
		names = state.Signature().Names()
	}
	if len(args.Positional) > len(names) {
		return nil, fmt.Errorf("%s takes at most %d positional arguments", state.Name, len(names))
	}
	for i, argument := range args.Positional {
		keywords.Set(names[i], argument)
	}
	plan, err := state.Check(env, keywords)
	result := states.Settle(env, plan, err)
	returned := value.NewDict("name", keywords.Get("name"), "changes", result.Changes, "result", result.Status.Value(), "comment", result.Comment)
	returned.Update(result.Extra)
	return returned, nil
}
