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
	register := func(name, doc string, check func(*states.Env, *runState) (states.Plan, error)) {
		// What a command touches is unknown, so it may run beside anything.
		manages := func(*states.Env, *runState) states.Managed { return states.Managed{} }
		states.Register(states.Spec[runState]{
			Name: name, Doc: doc, Check: check, Watch: checkRun, Manages: manages, Lacks: lacksEncoding,
		})
	}
	register("cmd.run", "Runs a command in a shell.", checkRun)
	register("cmd.wait", "Runs a command when a watched state has changed.", wait[runState])
	register("cmd.watch", "Is another name for cmd.wait.", wait[runState])
}

func wait[A any](*states.Env, *A) (states.Plan, error) { return states.Settled(""), nil }

func checkRun(env *states.Env, a *runState) (states.Plan, error) {
	prediction := states.Result{
		Comment: fmt.Sprintf(`Command "%s" would have been executed`, value.Str(a.Name)),
		Changes: value.NewDict("cmd", a.Name),
	}
	return a.plan(env, prediction, func(run host.Runner, line any) (states.Result, error) {
		result, err := a.execute(env, run, line)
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

// launcher runs what a state's name, or its stand-in for test mode, says.
type launcher func(run host.Runner, name any) (states.Result, error)

// plan wraps launch in the rules for stateful.
func (a *stateOptions) plan(env *states.Env, prediction states.Result, launch launcher) (states.Plan, error) {
	if _, err := tool.EnvPairs(a.Env); err != nil {
		return states.Plan{}, err
	}
	a.dropFalse()
	a.Shell = cmp.Or(a.Shell, env.Grains.Text("shell"), a.shell(env))
	stateful := value.Truth(a.Stateful)
	attempt := func(run host.Runner, name any) (states.Result, error) {
		if a.Cwd != "" && !isDirectory(env, a.Cwd) {
			return states.Result{}, fmt.Errorf(`Desired working directory "%s" is not available`, a.Cwd)
		}
		result, err := launch(run, name)
		if err == nil && stateful {
			return selfReported(result)
		}
		return result, err
	}
	if stateful {
		prediction = states.Result{}
	}
	plan := states.Predict(prediction.Comment, prediction.Changes, func(w host.Writer) (states.Result, error) {
		return attempt(a.followed(env, w.Run), a.Name)
	})
	if standIn := a.testName(); value.Truth(standIn) {
		plan.Preview = func() (states.Result, error) {
			result, err := attempt(env.Host.Ask, standIn)
			if result.Status == states.Succeeded && result.Changes.Len() > 0 {
				result.Status = states.Pending
			}
			result.Extra = value.NewDict("name", standIn)
			return result, err
		}
	}
	return plan, nil
}

// testName is the command that stands in for a stateful one in test mode, or nil.
func (a *stateOptions) testName() any {
	if items, _ := value.AsItems(a.Stateful); len(items) > 0 {
		settings, _ := items[0].(*value.Dict)
		return settings.Get("test_name")
	}
	return nil
}
