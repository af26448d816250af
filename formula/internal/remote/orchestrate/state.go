package orchestrate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/formula/internal/remote/fleet"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type stateArgs struct {
	StepArgs
	Highstate          bool
	SLS                []string `arg:"sls"`
	Top                string
	Saltenv, Pillarenv string
	Test               bool // it can turn test mode on for a step, but never off
	Pillar             *value.Dict
	Exclude            any
	AllowFail          int
}

func init() {
	states.Register(states.Spec[stateArgs]{
		Name:    "salt.state",
		Doc:     "In an orchestration, applies SLS files or the highstate to the hosts of a target.",
		Check:   checkState,
		Manages: managesNothing[stateArgs],
	})
}

func checkState(env *states.Env, args *stateArgs) (states.Plan, error) {
	s, err := newStep(env, &args.StepArgs)
	if err != nil {
		return states.Plan{}, err
	}
	test := env.Test || args.Test
	s.job, err = args.job(test)
	if err != nil {
		return states.Plan{}, err
	}
	s.tolerated = args.AllowFail
	s.judge = func(outcome fleet.Outcome) *result.Host { return judgeStates(outcome, test) }
	run := func(host.Writer) (states.Result, error) {
		parts, err := s.run()
		if err != nil {
			return states.Result{}, err
		}
		return args.result(parts, test), nil
	}
	if !test {
		return states.Predict("The states would be applied.", nil, run), nil
	}
	predicted, err := run(nil) // only the hosts can tell, and in test mode they change nothing
	return states.Plan{Result: predicted}, err
}

func (a *stateArgs) job(test bool) (fleet.Job, error) {
	var job fleet.Job
	switch {
	case a.Highstate:
		job.Function = "state.highstate"
	case a.Top != "":
		job = fleet.Job{Function: "state.top", Args: value.Positional(a.Top)}
	case len(a.SLS) > 0:
		job = fleet.Job{Function: "state.sls", Args: value.Positional(strings.Join(a.SLS, ","))}
	default:
		return job, errors.New("No highstate or sls specified, no execution made")
	}
	job.Args.Keywords = value.NewDict()
	given := value.NewDict("test", test, "saltenv", a.Saltenv, "pillarenv", a.Pillarenv, "exclude", a.Exclude)
	if a.Pillar != nil {
		given.Set("pillar", a.Pillar)
	}
	for key, setting := range given.All() {
		if value.Truth(setting) {
			job.Args.Keywords.Set(key, setting)
		}
	}
	return job, nil
}

func judgeStates(outcome fleet.Outcome, test bool) *result.Host {
	returns, isDict := outcome.Return.(*value.Dict)
	if !isDict {
		err := errors.New(strings.Join(value.Strs(value.OneOrMany(outcome.Return)), "\n"))
		return &result.Host{ID: outcome.Host.ID, Status: result.HostFailed, Err: err}
	}
	return result.NewHost(outcome.Host.ID, returns, test)
}

// result keeps the results of only the hosts that changed or failed, as Salt does.
func (a *stateArgs) result(parts []part, test bool) states.Result {
	if len(parts) == 0 && !a.forgivesSilence() {
		return states.Result{Status: states.Failed, Comment: "No minions returned"}
	}
	shown := value.NewDict()
	var failed, unchanged []string
	for _, p := range parts {
		id := p.Host.ID
		answer := p.Return
		status := result.HostFailed
		switch {
		case p.untouched, p.isSilent() && a.forgivesSilence():
			continue
		case p.isSilent():
			answer = false
		case p.Err != nil && p.Return == nil:
			answer = value.NewList(p.Err.Error())
		case p.Err == nil:
			status = judgeStates(p.Outcome, test).Status
		}
		if status == result.HostUnchanged {
			unchanged = append(unchanged, id)
			continue
		}
		shown.Set(id, answer)
		if status == result.HostFailed && !a.mayFail(id) {
			failed = append(failed, id)
		}
	}
	var done states.Result
	if shown.Len() > 0 {
		done.Changes = value.NewDict("out", "highstate", "ret", shown)
	}
	switch {
	case len(failed) > a.AllowFail:
		done.Status = states.Failed
		done.Comment = "Run failed on minions: " + strings.Join(failed, ", ")
	case slices.ContainsFunc(parts, isUntouched):
		done.Status = states.Failed
		done.Comment = "The step was stopped."
	default:
		done.Comment = "States ran successfully." + sentence(" Updating %s.", shown.Names()) +
			sentence(" No changes made to %s.", unchanged)
		if test && shown.Len() > 0 {
			done.Status = states.Pending
		}
	}
	done.Comment += notes(parts)
	return done
}

// sentence is empty if there are no hosts to name.
func sentence(format string, ids []string) string {
	if len(ids) == 0 {
		return ""
	}
	return fmt.Sprintf(format, strings.Join(ids, ", "))
}
