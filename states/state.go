package states

import (
	"io/fs"

	"formula/jinja/bind"
	"formula/jinja/value"
)

// Spec declares a state whose arguments are struct A (see package bind).
// Requisites, guards and retry are the runner's. It passes such a keyword only if A names it.
type Spec[A any] struct {
	Name string // such as "file.managed"
	Doc  string // one sentence for the reference
	// Check reads the host and changes nothing. An error fails the state with that comment.
	Check func(env *Env, args *A) (Plan, error)
	// Watch, if set, is Salt's mod_watch: the plan when a watched state changed and this one did not.
	Watch func(env *Env, args *A) (Plan, error)
	// Outputs, if set, gives the files that the state would write, whatever the host has now.
	// It uses no network, and looks up no account.
	Outputs func(env *Env, args *A) ([]Output, error)
	// Manages, if set, declares what the state touches, without asking the host. States that declare nothing take
	// turns with the others of their module when they are parallel.
	Manages func(env *Env, args *A) Managed
	// Lacks, if set, returns what an argument asks for if only Salt can do that, and otherwise "".
	// Such a run is refused before it changes anything.
	Lacks func(argument string, args *value.Dict) (choice string)
}

// Output is a file as a state wants it, for render --to, diff and test.
type Output struct {
	Path    string
	Content []byte
	Mode    fs.FileMode // 0 when the state names none
	Source  string      // the salt:// URL that it came from, if any
	Hidden  bool        // show_changes is off
}

// State is a state function with its argument type erased. Watch, Outputs, Manages and Lacks may be nil.
type State struct {
	Name, Doc string
	Signature func() *bind.Signature // nil if unknown, as for a state in Python; it is then given every argument
	Check     func(env *Env, args *value.Dict) (Plan, error)
	Watch     func(env *Env, args *value.Dict) (Plan, error)
	Outputs   func(env *Env, args *value.Dict) ([]Output, error)
	Manages   func(env *Env, args *value.Dict) (Managed, error)
	Lacks     func(argument string, args *value.Dict) (choice string)
}

// Register adds a state. Call it from an init function in the state's own file.
func Register[A any](spec Spec[A]) {
	add(registeredStates, spec.Name, NewState(spec))
}

// NewState makes a state without registering it.
func NewState[A any](spec Spec[A]) *State {
	state := newState(spec.Name, spec.Doc, spec.Check, spec.Watch, spec.Outputs, spec.Manages)
	state.Lacks = spec.Lacks
	return state
}

// newState takes pointer types, which share one compiled copy. It is not inlined, or each caller would get its own.
//
//go:noinline
func newState[P any](
	name, doc string,
	check, watch func(*Env, P) (Plan, error),
	outputs func(*Env, P) ([]Output, error),
	manages func(*Env, P) Managed,
) *State {
	state := &State{
		Name:      name,
		Doc:       doc,
		Signature: bind.Of[P],
		Check:     byKeywords(check),
		Watch:     byKeywords(watch),
		Outputs:   byKeywords(outputs),
	}
	if manages != nil {
		state.Manages = byKeywords(func(env *Env, args P) (Managed, error) { return manages(env, args), nil })
	}
	return state
}

func byKeywords[P, R any](step func(*Env, P) (R, error)) func(*Env, *value.Dict) (R, error) {
	if step == nil {
		return nil
	}
	return func(env *Env, args *value.Dict) (result R, err error) {
		defer value.Catch(&err)
		bound, err := bind.To[P](value.Args{Keywords: args})
		if err != nil {
			return result, err
		}
		return step(env, bound)
	}
}
