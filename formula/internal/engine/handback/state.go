package handback

import (
	"fmt"
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/gaps"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type step = func(env *states.Env, args *value.Dict) (states.Plan, error)

const watchFunction = "mod_watch"

// State implements states.Modules.
func (m *Modules) State(env *states.Env, name string) (*states.State, error) {
	own := states.RegisteredState(name)
	if m.own != nil {
		own, _ = m.own.State(env, name) // whatever the reason, Salt may have it
	}
	if gaps.StateOnHost(env, own) != "" {
		own = nil
	}
	entry, err := m.choose(env, query{stateKind, name}, own != nil)
	if err != nil {
		return nil, err
	}
	if entry == nil {
		state := *own
		state.Check, state.Watch = m.orClient(own, own.Check, false), m.orClient(own, own.Watch, true)
		return &state, nil
	}
	byClient := func(watch bool) step {
		return func(env *states.Env, low *value.Dict) (states.Plan, error) {
			return m.plan(env, name, watch, withoutKeywords(low))
		}
	}
	state := &states.State{Name: name, Doc: entry.Text("doc"), Check: byClient(false)}
	if entry.Flag("watch") {
		state.Watch = byClient(true)
	}
	return state, nil
}

// withoutKeywords drops the requisites and guards, which the runner has seen to.
func withoutKeywords(low *value.Dict) *value.Dict {
	args := low.Copy()
	for _, key := range low.Names() {
		if compile.IsKeyword(key) {
			args.Delete(key)
		}
	}
	return args
}

// orClient is a step of formula's own, which gives way when its arguments need Salt.
func (m *Modules) orClient(state *states.State, own step, watch bool) step {
	name := state.Name
	if own == nil {
		return nil
	}
	return func(env *states.Env, args *value.Dict) (states.Plan, error) {
		if strings.HasPrefix(name, "module.") && m.namesClientFunction(env, args) {
			return m.plan(env, name, watch, args)
		}
		if args.Flag("beacon") { // a beacon is set by Salt's runner, not by its state
			return own(env, args)
		}
		for range gaps.InArguments(state, args) {
			return m.plan(env, name, watch, args)
		}
		plan, err := own(env, args)
		if isUnsupported(err) {
			return m.plan(env, name, watch, args)
		}
		return plan, err
	}
}

// namesClientFunction spots the older form of module.run, which must know its function's signature.
func (m *Modules) namesClientFunction(env *states.Env, args *value.Dict) bool {
	if slices.ContainsFunc(args.Names(), func(key string) bool { return strings.Contains(key, ".") }) {
		return false
	}
	function, err := m.Function(env, args.Text("name"))
	return err == nil && function.Signature == nil
}

// plan has no prediction outside test mode, where nobody reads one, so that Salt runs the state once.
func (m *Modules) plan(env *states.Env, name string, watch bool, args *value.Dict) (states.Plan, error) {
	run := func(host.Writer) (states.Result, error) {
		m.record.state(name)
		answer, err := m.call(env, "modules.state", value.NewDict("low", lowData(env, name, watch, args)))
		if err != nil {
			return states.Result{}, fmt.Errorf("%s, in Salt: %w", name, err)
		}
		return resultOf(answer, name), nil
	}
	if !env.Test {
		return states.Predict("", nil, run), nil
	}
	result, err := run(nil)
	return states.Plan{Result: result}, err
}

func lowData(env *states.Env, name string, watch bool, args *value.Dict) *value.Dict {
	module, function := compile.SplitFunction(name)
	low := args.Copy()
	low.Update(value.NewDict("state", module, "fun", function, "__id__", args.Get("name"), "__env__", env.Saltenv))
	if watch {
		low.Update(value.NewDict("fun", watchFunction, "sfun", function))
	}
	for _, key := range []string{"__id__", "__sls__", "runas", "runas_password", "umask"} {
		if given, ok := env.Chunk.LookupText(key); ok {
			low.Set(key, given)
		}
	}
	return low
}

func resultOf(answer *value.Dict, name string) states.Result {
	result := states.Result{
		Comment: withNote(answer.Text("comment"), name), Changes: answer.Child("changes"), Extra: answer.Copy(),
	}
	if verdict, given := answer.LookupText("result"); given && verdict == nil {
		result.Status = states.Pending
	} else if !value.Truth(verdict) {
		result.Status = states.Failed
	}
	for _, key := range []string{
		"result", "comment", "changes", "start_time", "duration", "__run_num__", "__sls__", "__id__",
	} {
		result.Extra.Delete(key)
	}
	result.Extra.Set(handedBackKey, value.NewList(name))
	return result
}
