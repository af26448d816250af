package alternatives

import (
	"cmp"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.Register(states.Spec[registration]{Name: "alternatives.install", Doc: "Keeps an alternative registered.", Check: checkInstall})
	states.Register(states.Spec[choice]{Name: "alternatives.remove", Doc: "Keeps an alternative withdrawn.", Check: checkRemove})
	states.Register(states.Spec[choice]{Name: "alternatives.set", Doc: "Keeps an alternative chosen.", Check: checkSet})
	states.Register(states.Spec[group]{Name: "alternatives.auto", Doc: "Keeps a group's choice left to priority.", Check: checkAuto})
}

func mustChange(env *states.Env, args ...string) (string, error) {
	exit, err := run(env, args...)
	return exit.Stdout, cmp.Or(err, exit.Err(program))
}

func checkInstall(env *states.Env, a *registration) (states.Plan, error) {
	if registered, err := a.offers(env, a.Path); registered || err != nil {
		return states.Settled("Alternative %s for %s is already registered", a.Path, a.Name), err
	}
	priority := value.Str(a.Priority)
	comment := fmt.Sprintf("Alternative will be set for %s to %s with priority %s", a.Name, a.Path, priority)
	return states.Predict(comment, nil, func(host.Writer) (states.Result, error) {
		if _, err := mustChange(env, a.arguments()...); err != nil {
			return states.Result{}, fmt.Errorf("Alternative for %s not installed: %w", a.Name, err)
		}
		changes := value.NewDict("name", a.Name, "link", a.Link, "path", a.Path, "priority", a.Priority)
		if a.current() == a.Path {
			return states.Changed(changes, "Alternative for %s set to path %s with priority %s", a.Name, a.Path, priority), nil
		}
		return states.Changed(changes, "Alternative %s for %s registered with priority %s and not set to default", a.Path, a.Name, priority), nil
	}), nil
}

func checkRemove(env *states.Env, a *choice) (states.Plan, error) {
	registered, err := a.offers(env, a.Path)
	switch current := a.current(); {
	case err != nil:
		return states.Plan{}, err
	case !registered && current == "":
		return states.Plan{}, fmt.Errorf("Alternative for %s doesn't exist", a.Name)
	case !registered:
		return states.Settled("Alternative for %s is set to it's default path %s", a.Name, current), nil
	}
	return states.Predict("Alternative for "+a.Name+" will be removed", nil, func(host.Writer) (states.Result, error) {
		_, err := mustChange(env, "--remove", a.Name, a.Path)
		if current := a.current(); current != "" && err == nil {
			return states.Changed(value.NewDict("path", current), "Alternative for %s removed. Falling back to path %s", a.Name, current), nil
		}
		return states.Changed(nil, "Alternative for %s removed", a.Name), err
	}), nil
}

func checkSet(env *states.Env, a *choice) (states.Plan, error) {
	if a.current() == a.Path {
		return states.Settled("Alternative for %s already set to %s", a.Name, a.Path), nil
	}
	if registered, err := a.offers(env, a.Path); !registered {
		return states.Plan{}, cmp.Or(err, fmt.Errorf("Alternative %s for %s doesn't exist", a.Path, a.Name))
	}
	comment := fmt.Sprintf("Alternative for %s will be set to path %s", a.Name, a.Path)
	return states.Predict(comment, nil, func(host.Writer) (states.Result, error) {
		if _, err := mustChange(env, "--set", a.Name, a.Path); err != nil {
			return states.Result{}, err
		}
		return states.Changed(value.NewDict("path", a.Path), "Alternative for %s set to path %s", a.Name, a.Path), nil
	}), nil
}

func checkAuto(env *states.Env, a *group) (states.Plan, error) {
	exit, err := run(env, "--display", a.Name)
	if heading, _, _ := strings.Cut(exit.Stdout, "\n"); strings.HasSuffix(heading, " auto mode") || strings.HasSuffix(heading, " is auto.") {
		return states.Settled("%s already in auto mode", a.Name), nil
	}
	return states.Predict(a.Name+" will be put in auto mode", nil, func(host.Writer) (states.Result, error) {
		out, err := mustChange(env, "--auto", a.Name)
		if err != nil {
			return states.Result{}, err
		}
		return states.Changed(value.NewDict("result", out), ""), nil
	}), err
}
