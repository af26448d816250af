package service

import (
	"errors"
	"fmt"
	"slices"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type maskArgs struct {
	Name    string `arg:",required"`
	Runtime bool
}

type maskFunctionArgs struct {
	Name    string `arg:",required"`
	Runtime bool
	Root    string
}

func init() {
	states.Register(states.Spec[maskArgs]{
		Name:    "service.masked",
		Doc:     "Masks a systemd unit, so that nothing can start it.",
		Check:   func(env *states.Env, args *maskArgs) (states.Plan, error) { return checkMask(env, args, true) },
		Watch:   cannotWatch[maskArgs]("masked"),
		Manages: managesMask,
	})
	states.Register(states.Spec[maskArgs]{
		Name:    "service.unmasked",
		Doc:     "Removes the mask from a systemd unit.",
		Check:   func(env *states.Env, args *maskArgs) (states.Plan, error) { return checkMask(env, args, false) },
		Watch:   cannotWatch[maskArgs]("unmasked"),
		Manages: managesMask,
	})
	states.RegisterFunction("service.masked", "Says whether a systemd unit is masked.", isMasked)
	states.RegisterAction("service.mask", "Masks a systemd unit.", setMask(true))
	states.RegisterAction("service.unmask", "Unmasks a systemd unit.", setMask(false))
}

func managesMask(_ *states.Env, args *maskArgs) states.Managed { return manages(args.Name, true) }

func isMasked(env *states.Env, args *maskFunctionArgs) (any, error) {
	s, err := systemdFor(env, args.Name, args.Root)
	return err == nil && s.masked(args.Name, args.Runtime), err
}

func setMask(mask bool) func(*states.Env, host.Writer, *maskFunctionArgs) (any, error) {
	return func(env *states.Env, w host.Writer, args *maskFunctionArgs) (any, error) {
		s, err := systemdFor(env, args.Name, args.Root)
		if err != nil {
			return nil, err
		}
		return true, s.setMasked(w, args.Name, mask, args.Runtime)
	}
}

func systemdFor(env *states.Env, name, root string) (systemd, error) {
	_, err := providerFor(env, name, root)
	if err == nil && !env.Host.BootedWithSystemd() && !offline(env) {
		err = errors.New("this needs systemd, which is not installed")
	}
	return systemd{env, root}, err
}

func checkMask(env *states.Env, args *maskArgs, mask bool) (states.Plan, error) {
	s, err := systemdFor(env, args.Name, "")
	if err != nil {
		return states.Plan{}, err
	}
	prefix := ""
	if args.Runtime {
		prefix = "runtime "
	}
	outcome := prefix + maskName(mask)
	if s.masked(args.Name, args.Runtime) == mask {
		if mask {
			return states.Settled("Service %s is already %s", args.Name, outcome), nil
		}
		return states.Settled("Service %s was already %s", args.Name, outcome), nil
	}
	changes := value.NewDict(prefix+"masked", value.NewDict("old", !mask, "new", mask))
	comment := fmt.Sprintf("Service %s would be %s", args.Name, outcome)
	return states.Predict(comment, changes, func(w host.Writer) (states.Result, error) {
		if err := s.setMasked(w, args.Name, mask, args.Runtime); err != nil {
			return states.Result{}, err
		}
		result := states.Changed(changes, "Service %s was %s", args.Name, outcome)
		result.Reversals = []states.Reversal{maskReversal(args.Name, mask, args.Runtime)}
		return result, nil
	}), nil
}

// maskReversal is for a unit that has just been masked or unmasked.
func maskReversal(name string, mask, runtime bool) states.Reversal {
	change := reversal(name, maskName(!mask), maskName(mask), "runtime", runtime)
	if runtime {
		change.Subject += "'s runtime mask" // undo follows each subject apart
	} else {
		change.Subject += "'s mask"
	}
	return change
}

func maskName(mask bool) string {
	if mask {
		return "masked"
	}
	return "unmasked"
}

// Unmasking are the arguments that let a masked systemd unit be started or enabled.
type Unmasking struct {
	Unmask        bool
	UnmaskRuntime bool
}

// remark is the line that unmask adds to a state's comment, or "".
func (u Unmasking) remark(p provider, name string, test bool) string {
	s, isSystemd := p.(systemd)
	if !isSystemd || !u.Unmask {
		return ""
	}
	tense := "was"
	outcome := "unmasked"
	if !s.masked(name, u.UnmaskRuntime) {
		tense = "was already"
	} else if test {
		tense = "would be"
	}
	if u.UnmaskRuntime {
		outcome = "runtime unmasked"
	}
	return fmt.Sprintf("\nService %s %s %s", name, tense, outcome)
}

// recording makes a plan tell undo of the masks that it takes off.
func (u Unmasking) recording(p provider, name string, plan states.Plan) states.Plan {
	s, isSystemd := p.(systemd)
	apply := plan.Apply
	if !isSystemd || apply == nil || !u.Unmask && !u.UnmaskRuntime {
		return plan
	}
	plan.Apply = func(w host.Writer) (states.Result, error) {
		wasMasked := map[bool]bool{false: s.masked(name, false), true: s.masked(name, true)}
		result, err := apply(w)
		for _, runtime := range []bool{true, false} {
			if wasMasked[runtime] && !s.masked(name, runtime) {
				result.Reversals = slices.Insert(result.Reversals, 0, maskReversal(name, false, runtime))
			}
		}
		return result, err
	}
	return plan
}

// prepare readies a service for a change: the init system reads its definition afresh, and it is unmasked as asked.
func (u Unmasking) prepare(w host.Writer, p provider, name string) error {
	err := p.refresh(w, name)
	s, isSystemd := p.(systemd)
	if err == nil && isSystemd && u.Unmask {
		err = s.setMasked(w, name, false, false)
	}
	if err == nil && isSystemd && u.UnmaskRuntime {
		err = s.setMasked(w, name, false, true)
	}
	return err
}
