package service

import (
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type bootArgs struct {
	Name string `arg:",required"`
	Root string
	Unmasking
	Extra *value.Dict `arg:",extra"`
}

func init() {
	states.Register(states.Spec[bootArgs]{
		Name: "service.enabled", Doc: "Makes a service start at boot, and leaves it running or stopped as it is.",
		Check: func(env *states.Env, args *bootArgs) (states.Plan, error) { return checkBoot(env, args, true) },
		Watch: cannotWatch[bootArgs]("enabled"),
	})
	states.Register(states.Spec[bootArgs]{
		Name: "service.disabled", Doc: "Keeps a service from starting at boot, and leaves it running or stopped as it is.",
		Check: func(env *states.Env, args *bootArgs) (states.Plan, error) { return checkBoot(env, args, false) },
		Watch: cannotWatch[bootArgs]("disabled"),
	})
}

func cannotWatch[A any](function string) func(*states.Env, *A) (states.Plan, error) {
	return func(*states.Env, *A) (states.Plan, error) {
		return states.Plan{}, fmt.Errorf("Unable to trigger watch for service.%s", function)
	}
}

func checkBoot(env *states.Env, args *bootArgs, enable bool) (states.Plan, error) {
	p, err := providerFor(env, args.Name, args.Root)
	if err != nil {
		return states.Plan{}, err
	}
	available, _, err := p.inspect(args.Name)
	switch {
	case err != nil:
		return states.Plan{}, err
	case !available && !enable:
		return states.Settled(notAvailable, args.Name), nil
	case !available:
		return missing(env, args.Name, "enabled", states.Failed), nil
	}
	return bootPlan(p, args.Name, enable, "in the desired state", args.Unmasking)
}

const notAvailable = "The named service %s is not available"

// missing is the plan for a service that does not exist. In test mode an earlier state may have been about to install it.
func missing(env *states.Env, name, participle string, status states.Status) states.Plan {
	if env.Test {
		return states.Predict(fmt.Sprintf("Service %s not present; if created in this state run, it would have been %s", name, participle), nil, nil)
	}
	return states.Plan{Result: states.Result{Status: status, Comment: fmt.Sprintf(notAvailable, name)}}
}

// bootPlan enables or disables a service. Its condition, such as "running", is only for the comments.
func bootPlan(p provider, name string, enable bool, condition string, unmasking Unmasking) (states.Plan, error) {
	setting, goal := "disabled", "not start"
	if enable {
		setting, goal = "enabled", "start"
	}
	if enabled, err := p.enabled(name); err != nil || enabled == enable {
		return states.Settled("Service %s is already %s, and is %s", name, setting, condition), err
	}
	return states.Predict(fmt.Sprintf("Service %s set to be %s", name, setting), nil, func(host.Writer) (states.Result, error) {
		if ok, err := setBoot(p, name, enable, unmasking); !ok {
			comment := fmt.Sprintf("Failed when setting service %s to %s at boot", name, goal)
			if err != nil {
				comment += ": " + err.Error()
			}
			return states.Result{Status: states.Failed, Comment: comment}, nil
		}
		result := states.Changed(nil, "Service %s has been %s, and is %s", name, setting, condition)
		enabled, err := p.enabled(name)
		if enabled == enable { // a static unit takes the command and stays as it is
			result.Changes = value.NewDict(name, true)
		}
		return result, err
	}), nil
}

func setBoot(p provider, name string, enable bool, unmasking Unmasking) (bool, error) {
	if !enable {
		unmasking = Unmasking{}
	}
	if err := unmasking.prepare(p, name); err != nil {
		return false, err
	}
	return p.setEnabled(name, enable)
}
