package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type runArgs struct {
	Name      string `arg:",required"`
	Enable    any
	Sig       string
	InitDelay float64
	Reload    bool
	Force     bool
	Controls
	Beacon bind.Unsupported
	Extra  *value.Dict `arg:",extra"`
}

// goal is the difference between service.running and service.dead.
type goal struct {
	running                          bool
	verb, participle                 string
	whenMissing                      states.Status
	already, predicted, done, failed string // comments, each with a %s for the name
}

func init() {
	up := goal{
		running: true, verb: "start", participle: "started", whenMissing: states.Failed,
		already: "The service %s is already running", predicted: "Service %s is set to start",
		done: "Started service %s", failed: "Service %s failed to start",
	}
	down := goal{
		verb: "stop", participle: "stopped", whenMissing: states.Succeeded,
		already: "The service %s is already dead", predicted: "Service %s is set to be killed",
		done: "Service %s was killed", failed: "Service %s failed to die",
	}
	states.Register(states.Spec[runArgs]{
		Name: "service.running", Doc: "Keeps a service running, and restarts or reloads it when a watched state changes.",
		Check: up.check, Watch: up.watch,
	})
	states.Register(states.Spec[runArgs]{Name: "service.dead", Doc: "Keeps a service stopped.", Check: down.check, Watch: down.watch})
}

const offlineComment = "Running in OFFLINE mode. Nothing to do"

func (g goal) check(env *states.Env, args *runArgs) (states.Plan, error) {
	if args.Extra.Has("enabled") {
		return states.Plan{}, errors.New("there is no argument 'enabled'; did you mean 'enable'?")
	}
	if offline(env) {
		return states.Settled(offlineComment), nil
	}
	p, err := providerFor(env, args.Name, "")
	if err != nil {
		return states.Plan{}, err
	}
	available, stale, err := p.inspect(args.Name)
	if err != nil || !available {
		return missing(env, args.Name, g.participle, g.whenMissing), err
	}
	if !g.running {
		args.Unmasking = Unmasking{}
	}
	unmasking := args.remark(p, args.Name, env.Test)
	if running, err := p.running(args.Name, args.Sig); err != nil || running != g.running {
		return states.Predict(fmt.Sprintf(g.predicted, args.Name)+unmasking, nil, func(w host.Writer) (states.Result, error) {
			result, err := g.reach(env, w, p, args)
			result.Comment += unmasking
			return result, err
		}), err
	}
	return g.keep(p, args, stale, unmasking)
}

// keep is the plan for a service that already runs, or is already stopped.
func (g goal) keep(p provider, args *runArgs, stale bool, unmasking string) (states.Plan, error) {
	if enable, given := args.atBoot(); given {
		if plan, err := bootPlan(p, args.Name, enable, "in the desired state", args.Unmasking); err != nil || plan.Apply != nil {
			return plan, err
		}
	}
	plan := states.Settled(g.already, args.Name)
	plan.Comment += unmasking
	if stale || args.Unmask {
		plan.Apply = func(host.Writer) (states.Result, error) { return plan.Result, args.prepare(p, args.Name) }
	}
	return plan, nil
}

// reach starts or stops the service, sees whether that held, and then enables or disables it.
func (g goal) reach(env *states.Env, w host.Writer, p provider, args *runArgs) (states.Result, error) {
	accepted, err := args.control(p, args.Name, g.verb)
	if err != nil {
		return states.Result{}, err
	}
	running := !g.running
	if accepted {
		if err = pause(env, args.InitDelay); err == nil {
			running, err = p.running(args.Name, args.Sig)
		}
	}
	result := states.Changed(value.NewDict(args.Name, running), g.done, args.Name)
	if running != g.running {
		result = states.Result{Status: states.Failed, Comment: fmt.Sprintf(g.failed, args.Name)}
	}
	if enable, given := args.atBoot(); given && err == nil {
		result, err = thenBoot(w, p, args.Name, enable, running, result)
	}
	if args.InitDelay > 0 && g.running && accepted {
		result.Comment += fmt.Sprintf("\nDelayed return for %v seconds", args.InitDelay)
	}
	return result, err
}

// thenBoot adds enabling or disabling to the result of starting or stopping.
func thenBoot(w host.Writer, p provider, name string, enable, running bool, before states.Result) (states.Result, error) {
	condition := "dead"
	if running {
		condition = "running"
	}
	plan, err := bootPlan(p, name, enable, condition, Unmasking{})
	result := plan.Result
	if err == nil && plan.Apply != nil {
		result, err = plan.Apply(w)
	}
	result.Changes = cmp.Or(result.Changes, before.Changes)
	if before.Status == states.Failed {
		result.Status = states.Failed
	}
	return result, err
}

// atBoot reads the enable argument, which may be text such as "True" or "1".
func (a *runArgs) atBoot() (enable, given bool) {
	if text, ok := value.AsText(a.Enable); ok {
		n, _ := strconv.Atoi(text)
		return n > 0 || strings.EqualFold(text, "true"), true
	}
	enable, given = a.Enable.(bool)
	return enable, given
}

func pause(env *states.Env, seconds float64) error {
	select {
	case <-time.After(time.Duration(seconds * float64(time.Second))):
		return nil
	case <-env.Context.Done():
		return context.Cause(env.Context)
	}
}
