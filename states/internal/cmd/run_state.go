package cmd

import (
	"cmp"
	"fmt"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// stateOptions are shared by the states that run a command and those that run a script.
type stateOptions struct {
	Name     any `arg:",required"`
	Stateful any
	Options
}

type runState struct {
	stateOptions
	Root          bind.Unsupported
	IgnoreTimeout bool
}

func init() {
	states.Register(states.Spec[runState]{Name: "cmd.run", Doc: "Runs a command in a shell.", Check: checkRun, Watch: checkRun})
	states.Register(states.Spec[runState]{
		Name: "cmd.wait", Doc: "Runs a command when a watched state has changed.", Check: wait[runState], Watch: checkRun,
	})
	states.Register(states.Spec[runState]{Name: "cmd.watch", Doc: "Is another name for cmd.wait.", Check: wait[runState], Watch: checkRun})
}

func wait[A any](*states.Env, *A) (states.Plan, error) { return states.Settled(""), nil }

func checkRun(env *states.Env, a *runState) (states.Plan, error) {
	prediction := states.Result{
		Comment: fmt.Sprintf(`Command "%s" would have been executed`, value.Str(a.Name)),
		Changes: value.NewDict("cmd", a.Name),
	}
	return a.plan(env, prediction, func(line any) (states.Result, error) {
		result, err := a.execute(env, line)
		if err != nil {
			return states.Result{}, err
		}
		if result.timedOut && a.IgnoreTimeout {
			result.Code = 0
		}
		return result.stateResult(fmt.Sprintf(`Command "%s" run`, value.Str(line))), nil
	})
}

func (r outcome) stateResult(comment string) states.Result {
	result := states.Result{Comment: comment, Changes: r.dict()}
	if r.Code != 0 {
		result.Status = states.Failed
	}
	return result
}

// plan wraps launch, which runs the state's name, in the rules for test mode and stateful.
func (a *stateOptions) plan(env *states.Env, prediction states.Result, launch func(name any) (states.Result, error)) (states.Plan, error) {
	if _, err := tool.EnvPairs(a.Env); err != nil {
		return states.Plan{}, err
	}
	a.dropFalse()
	a.Shell = cmp.Or(a.Shell, env.Grains.Text("shell"), a.shell(env))
	stateful := value.Truth(a.Stateful)
	attempt := func(name any) (states.Result, error) {
		if a.Cwd != "" && !isDirectory(a.Cwd) {
			return states.Result{}, fmt.Errorf(`Desired working directory "%s" is not available`, a.Cwd)
		}
		result, err := launch(name)
		if err == nil && stateful {
			return selfReported(result)
		}
		return result, err
	}
	if preview := a.testName(); env.Test && value.Truth(preview) {
		result, err := attempt(preview)
		if result.Status == states.Succeeded && result.Changes.Len() > 0 {
			result.Status = states.Pending
		}
		result.Extra = value.NewDict("name", preview)
		return states.Plan{Result: result}, err
	}
	if stateful {
		prediction = states.Result{}
	}
	return states.Predict(prediction.Comment, prediction.Changes, func(host.Writer) (states.Result, error) { return attempt(a.Name) }), nil
}

// testName is the command that stands in for a stateful one in test mode, or nil.
func (a *stateOptions) testName() any {
	if items, _ := value.AsItems(a.Stateful); len(items) > 0 {
		settings, _ := items[0].(*value.Dict)
		return settings.Get("test_name")
	}
	return nil
}
