package alternatives

import (
	"cmp"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

func init() {
	register("alternatives.install", "Keeps an alternative registered.", checkInstall)
	register("alternatives.remove", "Keeps an alternative withdrawn.", checkRemove)
	register("alternatives.set", "Keeps an alternative chosen.", checkSet)
	register("alternatives.auto", "Keeps a group's choice left to priority.", checkAuto)
}

func register[A any](name, doc string, check func(*states.Env, *A) (states.Plan, error)) {
	states.Register(states.Spec[A]{
		Name:    name,
		Doc:     doc,
		Check:   check,
		Manages: func(*states.Env, *A) states.Managed { return states.ManagesResource("alternatives") },
	})
}

func mustChange(env *states.Env, w host.Writer, args ...string) (string, error) {
	return tool.Tool{}.Do(env, w, append([]string{program}, args...)...)
}

func checkInstall(env *states.Env, a *registration) (states.Plan, error) {
	if registered, err := a.offers(env, a.Path); registered || err != nil {
		return states.Settled("Alternative %s for %s is already registered", a.Path, a.Name), err
	}
	priority := value.Str(a.Priority)
	comment := fmt.Sprintf("Alternative will be set for %s to %s with priority %s", a.Name, a.Path, priority)
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		if _, err := mustChange(env, w, a.arguments()...); err != nil {
			return states.Result{}, fmt.Errorf("Alternative for %s not installed: %w", a.Name, err)
		}
		changes := value.NewDict("name", a.Name, "link", a.Link, "path", a.Path, "priority", a.Priority)
		if a.current(env.Host) == a.Path {
			const done = "Alternative for %s set to path %s with priority %s"
			return states.Changed(changes, done, a.Name, a.Path, priority), nil
		}
		const done = "Alternative %s for %s registered with priority %s and not set to default"
		return states.Changed(changes, done, a.Path, a.Name, priority), nil
	}), nil
}

func checkRemove(env *states.Env, a *choice) (states.Plan, error) {
	registered, err := a.offers(env, a.Path)
	current := a.current(env.Host)
	switch {
	case err != nil:
		return states.Plan{}, err
	case !registered && current == "":
		return states.Plan{}, fmt.Errorf("Alternative for %s doesn't exist", a.Name)
	case !registered:
		return states.Settled("Alternative for %s is set to it's default path %s", a.Name, current), nil
	}
	comment := "Alternative for " + a.Name + " will be removed"
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		_, err := mustChange(env, w, "--remove", a.Name, a.Path)
		if current := a.current(env.Host); current != "" && err == nil {
			const done = "Alternative for %s removed. Falling back to path %s"
			return states.Changed(value.NewDict("path", current), done, a.Name, current), nil
		}
		return states.Changed(nil, "Alternative for %s removed", a.Name), err
	}), nil
}

func checkSet(env *states.Env, a *choice) (states.Plan, error) {
	if a.current(env.Host) == a.Path {
		return states.Settled("Alternative for %s already set to %s", a.Name, a.Path), nil
	}
	if registered, err := a.offers(env, a.Path); !registered {
		return states.Plan{}, cmp.Or(err, fmt.Errorf("Alternative %s for %s doesn't exist", a.Path, a.Name))
	}
	comment := fmt.Sprintf("Alternative for %s will be set to path %s", a.Name, a.Path)
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		if _, err := mustChange(env, w, "--set", a.Name, a.Path); err != nil {
			return states.Result{}, err
		}
		return states.Changed(value.NewDict("path", a.Path), "Alternative for %s set to path %s", a.Name, a.Path), nil
	}), nil
}

func checkAuto(env *states.Env, a *group) (states.Plan, error) {
	exit, err := a.display(env)
	heading, _, _ := strings.Cut(exit.Stdout, "\n")
	if strings.HasSuffix(heading, " auto mode") || strings.HasSuffix(heading, " is auto.") {
		return states.Settled("%s already in auto mode", a.Name), nil
	}
	return states.Predict(a.Name+" will be put in auto mode", nil, func(w host.Writer) (states.Result, error) {
		out, err := mustChange(env, w, "--auto", a.Name)
		if err != nil {
			return states.Result{}, err
		}
		return states.Changed(value.NewDict("result", out), ""), nil
	}), err
}
