package kmod

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type presentState struct {
	Name    string `arg:",required"`
	Persist bool
	Mods    []string
}

type absentState struct {
	presentState
	Comment bool `default:"true"`
}

func init() {
	states.Register(states.Spec[presentState]{
		Name:    "kmod.present",
		Doc:     "Loads kernel modules.",
		Check:   checkPresent,
		Manages: func(env *states.Env, a *presentState) states.Managed { return a.managed(env) },
	})
	states.Register(states.Spec[absentState]{
		Name:    "kmod.absent",
		Doc:     "Removes kernel modules.",
		Check:   checkAbsent,
		Manages: func(env *states.Env, a *absentState) states.Managed { return a.managed(env) },
	})
}

func (a *presentState) managed(env *states.Env) states.Managed {
	managed := states.ManagesResource("kernel modules")
	if a.Persist {
		managed.Paths = []states.Path{{Name: bootListPath(env), Use: states.EditedFile}}
	}
	return managed
}

func listed(modules []string) string {
	if len(modules) == 1 {
		return "module " + modules[0]
	}
	return "modules " + strings.Join(modules, ", ")
}

func sentence(modules []string, predicate string) string {
	if len(modules) == 1 {
		return "Kernel " + listed(modules) + " is " + predicate
	}
	return "Kernel " + listed(modules) + " are " + predicate
}

// judge says whether a module is as a state wants it.
type judge func(name string, loaded, atBoot []string) bool

// sort parts the state's modules into those that are right and those that need work.
func (a *presentState) sort(env *states.Env, isRight judge) (right, wrong []string, err error) {
	modules := a.Mods
	if modules == nil {
		modules = []string{a.Name}
	}
	now, listErr := loaded(env)
	atBoot, err := persistent(env)
	for _, module := range modules {
		if name := nameOf(module); name == "" || module[0] == '-' {
			return nil, nil, fmt.Errorf("'%s' is not the name of a kernel module", module)
		} else if isRight(name, now, atBoot) {
			right = append(right, module)
		} else {
			wrong = append(wrong, module)
		}
	}
	return right, wrong, errors.Join(listErr, err)
}

func checkPresent(env *states.Env, a *presentState) (states.Plan, error) {
	compiledIn := builtIn(env)
	right, wrong, err := a.sort(env, func(name string, loaded, atBoot []string) bool {
		persisted := !a.Persist || slices.Contains(atBoot, name)
		return slices.Contains(compiledIn, name) || slices.Contains(loaded, name) && persisted
	})
	if err != nil || len(wrong) == 0 {
		return states.Settled("%s", sentence(right, "already present")), err
	}
	return planEach(wrong, "Loaded", func(w host.Writer, module string) ([]string, error) {
		changed, err := load(env, w, module, a.Persist)
		if err != nil && !slices.Contains(available(env), nameOf(module)) {
			return nil, errors.New(sentence([]string{module}, "unavailable"))
		} else if err != nil {
			err = fmt.Errorf("Failed to load kernel module %s: %w", module, err)
		}
		return changed, err
	}), nil
}

func checkAbsent(env *states.Env, a *absentState) (states.Plan, error) {
	right, wrong, err := a.sort(env, func(name string, loaded, atBoot []string) bool {
		return !slices.Contains(loaded, name) && (!a.Persist || !slices.Contains(atBoot, name))
	})
	if err != nil || len(wrong) == 0 {
		return states.Settled("%s", sentence(right, "already removed")), err
	}
	return planEach(wrong, "Removed", func(w host.Writer, module string) ([]string, error) {
		changed, err := remove(env, w, module, a.Persist, a.Comment)
		if err != nil {
			err = fmt.Errorf("Failed to remove kernel module %s: %w", module, err)
		}
		return changed, err
	}), nil
}

func planEach(modules []string, verb string, act func(w host.Writer, module string) ([]string, error)) states.Plan {
	done := strings.ToLower(verb)
	prediction := sentence(modules, "set to be "+done)
	return states.Predict(prediction, nil, func(w host.Writer) (result states.Result, failure error) {
		result = states.Changed(value.NewDict(), "%s kernel %s", verb, listed(modules))
		for _, module := range modules {
			changed, err := act(w, module)
			for _, name := range changed {
				result.Changes.Set(name, done)
			}
			failure = errors.Join(failure, err)
		}
		return result, failure
	})
}
