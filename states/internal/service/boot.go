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
		Name:    "service.enabled",
		Doc:     "Makes a service start at boot, and leaves it running or stopped as it is.",
		Check:   func(env *states.Env, args *bootArgs) (states.Plan, error) { return checkBoot(env, args, true) },
		Watch:   cannotWatch[bootArgs]("enabled"),
		Manages: managesBoot,
	})
	states.Register(states.Spec[bootArgs]{
		Name:    "service.disabled",
		Doc:     "Keeps a service from starting at boot, and leaves it running or stopped as it is.",
		Check:   func(env *states.Env, args *bootArgs) (states.Plan, error) { return checkBoot(env, args, false) },
		Watch:   cannotWatch[bootArgs]("disabled"),
		Manages: managesBoot,
	})
}

func managesBoot(_ *states.Env, args *bootArgs) states.Managed { return manages(args.Name, true) }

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
		return missing(args.Name, "enabled", states.Failed), nil
	}
	plan, err := bootChange{p, args, enable}.plan("in the desired state")
	return args.recording(p, args.Name, plan), err
}

const notAvailable = "The named service %s is not available"

// missing is the plan for a service that does not exist.
// Its prediction allows, as Salt's does, that an earlier state was about to install it.
func missing(name, participle string, status states.Status) states.Plan {
	const prediction = "Service %s not present; if created in this state run, it would have been %s"
	return states.Plan{
		Result: states.Result{Status: status, Comment: fmt.Sprintf(notAvailable, name)},
		Preview: func() (states.Result, error) {
			return states.Result{Status: states.Pending, Comment: fmt.Sprintf(prediction, name, participle)}, nil
		},
	}
}

// bootChange enables or disables a service.
type bootChange struct {
	provider provider
	*bootArgs
	enable bool
}

func settingName(enable bool) string {
	if enable {
		return "enabled"
	}
	return "disabled"
}

// plan takes the service's condition, such as "running", only for the comments.
func (b bootChange) plan(condition string) (states.Plan, error) {
	unit := b.provider.realName(b.Name) // now, since disabling removes the alias
	setting := settingName(b.enable)
	now, err := b.provider.atBoot(unit)
	if err != nil || now.meets(b.enable) {
		return states.Settled("Service %s is already %s, and is %s", b.Name, setting, condition), err
	}
	comment := fmt.Sprintf("Service %s set to be %s", b.Name, setting)
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		accepted, err := b.apply(w)
		if accepted {
			unit = b.provider.realName(unit) // a mask may have hidden an alias
			now, err = b.provider.atBoot(unit)
		}
		if !accepted || err != nil || !now.meets(b.enable) {
			return b.failure(err), nil
		}
		const done = "Service %s has been %s, and is %s"
		result := states.Changed(value.NewDict(b.Name, true), done, b.Name, setting, condition)
		var root []any
		if b.Root != "" {
			root = []any{"root", b.Root}
		}
		change := reversal(unit, settingName(!b.enable), setting, root...)
		change.Subject += " at boot" // undo follows each subject apart
		result.Reversals = []states.Reversal{change}
		return result, nil
	}), nil
}

func (b bootChange) apply(w host.Writer) (bool, error) {
	unmasking := b.Unmasking
	if !b.enable {
		unmasking = Unmasking{}
	}
	if err := unmasking.prepare(w, b.provider, b.Name); err != nil {
		return false, err
	}
	return b.provider.setEnabled(w, b.provider.realName(b.Name), b.enable)
}

// failure takes nil for an init system that gave no reason, or whose reason is in the log.
func (b bootChange) failure(reason error) states.Result {
	goal := "not start"
	if b.enable {
		goal = "start"
	}
	comment := fmt.Sprintf("Failed when setting service %s to %s at boot", b.Name, goal)
	if reason != nil {
		comment += ": " + reason.Error()
	}
	return states.Result{Status: states.Failed, Comment: comment}
}
