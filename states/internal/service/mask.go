package service

import (
	"errors"
	"fmt"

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
		Name: "service.masked", Doc: "Masks a systemd unit, so that nothing can start it.",
		Check: func(env *states.Env, args *maskArgs) (states.Plan, error) { return checkMask(env, args, true) },
		Watch: cannotWatch[maskArgs]("masked"),
	})
	states.Register(states.Spec[maskArgs]{
		Name: "service.unmasked", Doc: "Removes the mask from a systemd unit.",
		Check: func(env *states.Env, args *maskArgs) (states.Plan, error) { return checkMask(env, args, false) },
		Watch: cannotWatch[maskArgs]("unmasked"),
	})
	states.RegisterFunction("service.masked", "Says whether a systemd unit is masked.", func(env *states.Env, args *maskFunctionArgs) (any, error) {
		s, err := systemdFor(env, args.Name, args.Root)
		return err == nil && s.masked(args.Name, args.Runtime), err
	})
	states.RegisterFunction("service.mask", "Masks a systemd unit.", setMask(true))
	states.RegisterFunction("service.unmask", "Unmasks a systemd unit.", setMask(false))
}

func setMask(mask bool) func(*states.Env, *maskFunctionArgs) (any, error) {
	return func(env *states.Env, args *maskFunctionArgs) (any, error) {
		s, err := systemdFor(env, args.Name, args.Root)
		if err != nil {
			return nil, err
		}
		return true, s.setMasked(args.Name, mask, args.Runtime)
	}
}

func systemdFor(env *states.Env, name, root string) (systemd, error) {
	_, err := providerFor(env, name, root)
	if err == nil && !host.BootedWithSystemd() && !offline(env) {
		err = errors.New("this needs systemd, which is not installed")
	}
	return systemd{env, root}, err
}

func checkMask(env *states.Env, args *maskArgs, mask bool) (states.Plan, error) {
	s, err := systemdFor(env, args.Name, "")
	if err != nil {
		return states.Plan{}, err
	}
	prefix, tense, outcome := "", "is", "masked"
	if args.Runtime {
		prefix = "runtime "
	}
	if !mask {
		tense, outcome = "was", "unmasked"
	}
	if s.masked(args.Name, args.Runtime) == mask {
		return states.Settled("Service %s %s already %s", args.Name, tense, prefix+outcome), nil
	}
	changes := value.NewDict(prefix+"masked", value.NewDict("old", !mask, "new", mask))
	return states.Predict(fmt.Sprintf("Service %s would be %s", args.Name, prefix+outcome), changes, func(host.Writer) (states.Result, error) {
		if err := s.setMasked(args.Name, mask, args.Runtime); err != nil {
			return states.Result{}, err
		}
		return states.Changed(changes, "Service %s was %s", args.Name, prefix+outcome), nil
	}), nil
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
	tense, outcome := "was", "unmasked"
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

// prepare readies a service for a change: the init system reads its definition afresh, and it is unmasked as asked.
func (u Unmasking) prepare(p provider, name string) error {
	err := p.refresh(name)
	s, isSystemd := p.(systemd)
	if err == nil && isSystemd && u.Unmask {
		err = s.setMasked(name, false, false)
	}
	if err == nil && isSystemd && u.UnmaskRuntime {
		err = s.setMasked(name, false, true)
	}
	return err
}
