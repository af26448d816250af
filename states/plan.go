package states

import (
	"fmt"

	"formula/jinja/value"
	"formula/states/host"
)

// Status is a state's verdict.
type Status int

// Salt reports these as true, false and null.
const (
	Succeeded Status = iota
	Failed
	Pending
)

// Value is the status as Salt reports it.
func (s Status) Value() any {
	if s == Pending {
		return nil
	}
	return s == Succeeded
}

// Result is what a state did or would do.
type Result struct {
	Status  Status
	Comment string
	Changes *value.Dict // nil for none
	Extra   *value.Dict // more keys of Salt's state return, such as warnings, or a name that replaces the given one
	// Reversals say how to take back what the state did with commands or requests. Its writes to files need none.
	Reversals []Reversal
	// Lasting names what the state changed beside those, and undo must say that it leaves.
	Lasting []string
	// AwaitsWatch says that these changes are no answer to a watched change, so that Spec.Watch is still called.
	AwaitsWatch bool
}

// Reversal describes a change as two states: one that held before it, and one that holds now. Undo checks that After
// still holds, and then applies Before. It is stored, so it must hold no password, and no command line.
type Reversal struct {
	Subject       string // what changed, for a person: "service nginx"
	Before, After Declaration
}

// Declaration is a state with its arguments.
type Declaration struct {
	State string // such as "service.running"
	Args  *value.Dict
}

// Plan is what a state found. Test mode and prereq report its Result, and leave it unapplied.
type Plan struct {
	Result
	// Apply carries the plan out, and is nil when there is nothing to do.
	// An error fails the state with that comment, and keeps the returned changes.
	Apply func(w host.Writer) (Result, error)
	// Preview, if set, gives the prediction in the place of Result. It is for a prediction that runs a command
	// which a real run must not, or that differs from the verdict of a state with nothing to do.
	Preview func() (Result, error)
}

// Settled is the plan of a state that has nothing to do.
func Settled(format string, args ...any) Plan {
	return Plan{Result: Result{Comment: fmt.Sprintf(format, args...)}}
}

// Predict is the plan of a state that has something to do. Comment and changes are those of test mode.
func Predict(comment string, changes *value.Dict, apply func(w host.Writer) (Result, error)) Plan {
	return Plan{Result: Result{Status: Pending, Comment: comment, Changes: changes}, Apply: apply}
}

// Changed is the result of a plan that was carried out.
func Changed(changes *value.Dict, format string, args ...any) Result {
	return Result{Comment: fmt.Sprintf(format, args...), Changes: changes}
}

// Settle returns the outcome of a check: its prediction in test mode, and otherwise what applying it gave.
func Settle(env *Env, plan Plan, err error) Result {
	result := plan.Result
	switch {
	case err != nil:
	case env.Test && plan.Preview != nil:
		result, err = preview(plan)
	case !env.Test && plan.Apply != nil:
		result, err = apply(env, plan)
	}
	if err != nil {
		result.Status, result.Comment = Failed, err.Error()
	}
	return result
}

func preview(plan Plan) (result Result, err error) {
	defer value.Catch(&err)
	return plan.Preview()
}

func apply(env *Env, plan Plan) (result Result, err error) {
	if env.Recorder != nil {
		done := env.Recorder.Applying(env)
		defer func() { done(result) }()
	}
	defer value.Catch(&err)
	defer env.Run.HostChanged()
	return plan.Apply(env.Writer())
}
