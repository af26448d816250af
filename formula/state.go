package formula

import (
	"context"

	"formula/states"
	"formula/states/host"
)

// The two halves of the door to the machine, and the arguments of their methods.
type (
	// Reader asks the machine questions, and changes nothing.
	Reader = host.Reader
	// Writer changes the machine.
	Writer = host.Writer
	// Attributes are the mode and owner of a file that is written. The zero value keeps what the file has.
	Attributes = host.Attributes
)

// State declares a state function whose arguments are the fields of struct A, in snake case.
// The tag `arg:",required"` makes one required, and `default:"text"` gives it a default.
// Requisites, guards, retry and test mode are the engine's, and need nothing from the state.
type State[A any] struct {
	Name string // module.function
	Doc  string // one sentence
	// Check compares the machine with the arguments, and returns nil if there is nothing to do.
	// An error fails the state, with its text as the comment.
	Check func(ctx context.Context, machine Reader, args *A) (*Change, error)
}

// Change is what a state has to do. A preview reports it, and leaves it unapplied.
type Change struct {
	Comment string
	// Changes are what watch and onchanges react to. With none, the comment stands in for them.
	Changes map[string]any
	// Apply makes the change. An error fails the state.
	Apply func(machine Writer) error
}

// Register adds a state to every tree of this program. Call it from an init function. It panics if the name is taken.
func Register[A any](state State[A]) {
	check := func(env *states.Env, args *A) (states.Plan, error) {
		change, err := state.Check(env.Context, env.Host, args)
		if err != nil || change == nil {
			return states.Settled("Already in the desired state"), err
		}
		return change.plan()
	}
	states.Register(states.Spec[A]{Name: state.Name, Doc: state.Doc, Check: check})
}

func (c *Change) plan() (states.Plan, error) {
	changes, err := toDict(c.Changes)
	if err != nil {
		return states.Plan{}, err
	}
	if changes.Len() == 0 {
		changes.Set("summary", c.Comment)
	}
	return states.Predict(c.Comment, changes, func(w host.Writer) (states.Result, error) {
		if err := c.Apply(w); err != nil {
			return states.Result{}, err
		}
		return states.Result{Comment: c.Comment, Changes: changes}, nil
	}), nil
}
