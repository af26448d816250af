package pkg

import (
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// withOptions is a pointer to arguments that embed Options.
type withOptions[A any] interface {
	*A
	options() *Options
}

func (o *Options) options() *Options { return o }

// withSession opens the host's package manager for a function or a check.
func withSession[R, A any, P withOptions[A]](call func(*session, P) (R, error)) func(*states.Env, *A) (R, error) {
	return func(env *states.Env, args *A) (result R, err error) {
		s, err := open(env, P(args).options())
		if err != nil {
			return result, err
		}
		return call(s, args)
	}
}

func registerQuery[A any, P withOptions[A]](name, doc string, call func(*session, P) (any, error)) {
	states.RegisterFunction(name, doc, withSession(call))
}

func registerAction[A any, P withOptions[A]](name, doc string, call func(*session, host.Writer, P) (any, error)) {
	states.RegisterAction(name, doc, func(env *states.Env, w host.Writer, args P) (any, error) {
		s, err := open(env, args.options())
		if err != nil {
			return nil, err
		}
		return call(s, w, args)
	})
}

// spec declares a state of packages.
func spec[A any, P withOptions[A]](name, doc string, check func(*session, P) (states.Plan, error)) states.Spec[A] {
	return states.Spec[A]{
		Name:    name,
		Doc:     doc,
		Check:   withSession(check),
		Manages: func(_ *states.Env, args *A) states.Managed { return P(args).options().managed() },
	}
}

// registerState adds a state that is simply checked again when something that it watches has changed.
func registerState[A any, P withOptions[A]](name, doc string, check func(*session, P) (states.Plan, error)) {
	state := spec(name, doc, check)
	state.Watch = state.Check
	states.Register(state)
}

func (o *Options) managed() states.Managed {
	managed := states.ManagesResource(Resource)
	if value.Truth(o.Sources) {
		files, _ := readTargets("sources", o.Sources) // the check reports a fault
		for _, file := range files {
			managed.Sources = append(managed.Sources, states.Source{URLs: []string{file.source}})
		}
	}
	if o.Debconf != "" && o.Debconf != "False" {
		managed.Sources = append(managed.Sources, states.Source{URLs: []string{o.Debconf}})
	}
	return managed
}
