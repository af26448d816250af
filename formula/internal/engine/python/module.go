package python

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

// module is what loading a source gave.
type module struct {
	*source
	names      []string    // its virtual name, and any aliases
	functions  *value.Dict // name -> its description
	outputters *value.Dict
	// absent is why Salt would not have it either. Its other fields are then empty.
	absent error
}

// Unavailable is a name that a file of the roots may have been meant to provide.
type Unavailable struct {
	Reason error
	// OnlyHere is set if Salt could have loaded the file, so that carrying on without it would give another result.
	OnlyHere bool
}

func (u *Unavailable) Error() string { return u.Reason.Error() }

func (u *Unavailable) Unwrap() error { return u.Reason }

type trialKey struct{}

// OnTrial returns a copy of env for looking at modules before the states run. A module that loads under it is loaded
// again if the host changes before its first use, since an earlier state may install a library that it looks for.
func OnTrial(env *states.Env) *states.Env {
	derived := *env
	derived.Context = context.WithValue(env.Context, trialKey{}, true)
	return &derived
}

// load returns an error if Python cannot be asked. A module that is absent is tried again once the host has changed.
func (r *Runtime) load(env *states.Env, s *source) (*module, error) {
	if m := s.loaded.Load(); m != nil {
		return m, nil
	}
	var m *module
	var err error
	if questionOf(env).from != nil { // this very file may be loading, which is no lasting fact
		m, err = r.loadAfresh(env, s)
	} else {
		m, err = states.Fact(env.Run, s, func() (*module, error) { return r.loadAfresh(env, s) })
	}
	if err != nil || m.absent != nil {
		return m, err
	}
	if env.Context.Value(trialKey{}) != nil {
		s.wasTried.Store(true)
	} else {
		s.loaded.Store(m)
	}
	return m, nil
}

func (r *Runtime) loadAfresh(env *states.Env, s *source) (*module, error) {
	reply, err := r.request(env, s.path, "load", value.NewDict("file", s.name, "again", s.wasTried.Swap(false)))
	if isFormulasFault(err) {
		r.warnOnce(env, "A Python file did not load: "+err.Error())
		return &module{absent: err}, nil
	} else if err != nil {
		return nil, err
	}
	found, _ := reply.(*value.Dict)
	if found.Has("declined") {
		return &module{absent: fmt.Errorf("%s: %s", s.path, found.Text("declined"))}, nil
	}
	return &module{
		source:     s,
		names:      value.Strs(value.OneOrMany(found.Get("names"))),
		functions:  found.Child("functions"),
		outputters: found.Child("outputters"),
	}, nil
}

// find returns the module that has a function such as greet.shout. Both results are nil if no file claims the name.
func (r *Runtime) find(env *states.Env, kind Kind, name string) (*module, *Unavailable) {
	f, err := r.folder(env, kind)
	if err != nil {
		return nil, &Unavailable{Reason: err, OnlyHere: true}
	}
	moduleName, function, _ := strings.Cut(name, ".")
	var why Unavailable
	for _, s := range f.byName[moduleName] {
		if !s.mayDefine(function) && s.loaded.Load() == nil {
			continue
		}
		m, err := r.load(env, s)
		switch {
		case err != nil:
			why.Reason, why.OnlyHere = errors.Join(why.Reason, err), true
		case m.absent != nil:
			why.Reason = errors.Join(why.Reason, m.absent)
		case m.offers(moduleName, function):
			return m, nil
		}
	}
	if why.Reason == nil {
		return r.findUnclaimed(env, kind, f, name), nil
	}
	return nil, &why
}

func (m *module) offers(moduleName, function string) bool {
	return slices.Contains(m.names, moduleName) && m.functions.Has(function)
}

// findUnclaimed looks for a name that a __virtual__ works out. It is the last resort, so that no built-in call starts Python.
func (r *Runtime) findUnclaimed(env *states.Env, kind Kind, f *folder, name string) *module {
	if kind == Modules && states.RegisteredFunction(name) != nil || kind == States && states.RegisteredState(name) != nil {
		return nil
	}
	moduleName, function, _ := strings.Cut(name, ".")
	for _, s := range f.modules {
		if strings.Contains(s.text, "__virtual__") && strings.Contains(s.text, "def "+function) {
			if m, err := r.load(env, s); err == nil && m.offers(moduleName, function) {
				return m
			}
		}
	}
	return nil
}

// Names loads every file of a kind, and lists its functions. For one that cannot be run here, it lists the likely ones,
// so that a template that looks before it calls is told, and does not quietly do without.
func (r *Runtime) Names(env *states.Env, kind Kind) (names []string) {
	for _, s := range r.modules(env, kind) {
		m, err := r.load(env, s)
		if err != nil {
			names = append(names, s.guessedNames()...)
			continue
		}
		for _, moduleName := range m.names {
			for _, function := range m.functions.Names() {
				names = append(names, moduleName+"."+function)
			}
		}
	}
	return names
}

// LikelyNames lists functions for suggestions, without starting Python.
func (r *Runtime) LikelyNames(env *states.Env, kind Kind) (names []string) {
	for _, s := range r.modules(env, kind) {
		names = append(names, s.guessedNames()...)
	}
	return names
}

func (r *Runtime) modules(env *states.Env, kind Kind) []*source {
	f, err := r.folder(env, kind)
	if err != nil {
		r.warnOnce(env, fmt.Sprintf("Cannot read _%s: %v", kind, err))
		return nil
	}
	return f.modules
}

func (m *module) signature(function string) *bind.Signature {
	described := m.functions.Child(function)
	defaults := described.Child("defaults")
	var parameters []bind.Parameter
	for _, name := range value.Strs(value.OneOrMany(described.Get("parameters"))) {
		parameters = append(parameters, bind.Parameter{Name: name, Default: defaults.Text(name), Required: !defaults.Has(name)})
	}
	return bind.Foreign(parameters, described.Flag("rest"), described.Flag("extra"))
}
