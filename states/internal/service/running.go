package service

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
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
		Name:    "service.running",
		Doc:     "Keeps a service running, and restarts or reloads it when a watched state changes.",
		Check:   up.check,
		Watch:   up.watch,
		Manages: managesRun,
	})
	states.Register(states.Spec[runArgs]{
		Name:    "service.dead",
		Doc:     "Keeps a service stopped.",
		Check:   down.check,
		Watch:   down.watch,
		Manages: managesRun,
	})
}

func managesRun(_ *states.Env, args *runArgs) states.Managed {
	_, changesBoot := args.atBoot()
	return manages(args.Name, changesBoot)
}

// isMetBy holds for neither goal while a service is starting.
func (g goal) isMetBy(now activity) bool {
	if g.running {
		return now == running
	}
	return now == stopped
}

// reversal is for a service that has just been started or stopped.
func (g goal) reversal(name string) states.Reversal {
	return reversal(name, conditionName(!g.running), conditionName(g.running))
}

func conditionName(isRunning bool) string {
	if isRunning {
		return "running"
	}
	return "dead"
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
		return missing(args.Name, g.participle, g.whenMissing), err
	}
	if !g.running {
		args.Unmasking = Unmasking{}
	}
	unmasking := args.remark(p, args.Name, env.Test)
	now, err := p.activity(args.Name, args.Sig)
	if err != nil {
		return states.Plan{}, err
	}
	if g.isMetBy(now) {
		plan, err := g.keep(p, args, stale, unmasking)
		return args.recording(p, args.Name, plan), err
	}
	comment := fmt.Sprintf(g.predicted, args.Name) + unmasking
	plan := states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		result, err := g.reach(env, w, p, args)
		result.Comment += unmasking
		return result, err
	})
	return args.recording(p, args.Name, plan), nil
}

// keep is the plan for a service that already runs, or is already stopped.
func (g goal) keep(p provider, args *runArgs, stale bool, unmasking string) (states.Plan, error) {
	if enable, given := args.atBoot(); given {
		change := bootChange{p, &bootArgs{Name: args.Name, Unmasking: args.Unmasking}, enable}
		plan, err := change.plan("in the desired state")
		if err != nil || plan.Apply != nil {
			return g.keepingWatch(plan), err
		}
	}
	plan := states.Settled(g.already, args.Name)
	plan.Comment += unmasking
	if stale || args.Unmask {
		plan.Apply = func(w host.Writer) (states.Result, error) { return plan.Result, args.prepare(w, p, args.Name) }
	}
	return plan, nil
}

// keepingWatch marks a plan that only changes what starts at boot, which gives a running service no new settings.
func (g goal) keepingWatch(plan states.Plan) states.Plan {
	apply := plan.Apply
	plan.Apply = func(w host.Writer) (states.Result, error) {
		result, err := apply(w)
		result.AwaitsWatch = g.running
		return result, err
	}
	return plan
}

// reach starts or stops the service, sees whether that held, and then enables or disables it.
func (g goal) reach(env *states.Env, w host.Writer, p provider, args *runArgs) (states.Result, error) {
	accepted, err := args.control(w, p, args.Name, g.verb)
	if err == nil && accepted {
		err = tool.Pause(env, args.InitDelay)
	}
	isRunning := !g.running
	if err == nil && accepted {
		isRunning, err = isRunningNow(p, args.Name, args.Sig)
	}
	if err != nil {
		return states.Result{}, err
	}
	result := states.Result{Status: states.Failed, Comment: fmt.Sprintf(g.failed, args.Name)}
	if isRunning == g.running {
		result = states.Changed(value.NewDict(args.Name, isRunning), g.done, args.Name)
		result.Reversals = []states.Reversal{g.reversal(args.Name)}
	}
	if enable, given := args.atBoot(); given {
		result, err = thenBoot(w, bootChange{p, &bootArgs{Name: args.Name}, enable}, isRunning, result)
	}
	if args.InitDelay > 0 && g.running && accepted {
		result.Comment += fmt.Sprintf("\nDelayed return for %v seconds", args.InitDelay)
	}
	return result, err
}

// thenBoot adds enabling or disabling to the result of starting or stopping.
func thenBoot(w host.Writer, change bootChange, isRunning bool, before states.Result) (states.Result, error) {
	plan, err := change.plan(conditionName(isRunning))
	result := plan.Result
	if err == nil && plan.Apply != nil {
		result, err = plan.Apply(w)
	}
	result.Changes = cmp.Or(result.Changes, before.Changes)
	result.Reversals = append(before.Reversals, result.Reversals...)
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
