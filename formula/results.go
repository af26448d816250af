package formula

import (
	"sync"
	"time"

	"formula/formula/internal/problem"
	"formula/formula/internal/result"
	"formula/states"
)

// Results are what became of a run's states.
type Results struct {
	// States are in the order that they started.
	States []Result
	// Failed is set if a state failed, or the run was interrupted.
	Failed bool
}

// Result is what became of one state.
type Result struct {
	// Tag is the state's key in Salt's results, which no other state of the run has.
	Tag string
	// Function is the state function, such as file.managed.
	Function      string
	ID, Name, SLS string

	Status   Status
	Comment  string
	Changes  map[string]any
	Duration time.Duration
}

// Status sums a result up.
type Status string

// The statuses.
const (
	Unchanged Status = "unchanged"
	Changed   Status = "changed"
	Pending   Status = "pending" // it would change, in a preview
	Failed    Status = "failed"
)

func exportResult(state *result.State) Result {
	exported := Result{
		Tag: state.Tag, Function: state.Function, ID: state.ID, Name: state.Name, SLS: state.SLS,
		Status: Unchanged, Comment: state.Comment, Changes: fromDict(state.Changes), Duration: state.Duration,
	}
	switch {
	case state.Status == states.Failed:
		exported.Status = Failed
	case state.Status == states.Pending:
		exported.Status = Pending
	case state.Changed():
		exported.Status = Changed
	}
	return exported
}

// Event is a RunStarted, a StateStarted or a StateFinished. Later releases may add others.
type Event any

// RunStarted comes before the first state.
type RunStarted struct {
	States int // how many there are
}

// StateStarted comes before a state runs, or is found to be held back.
type StateStarted struct {
	Tag string
}

// StateFinished comes as soon as a state's result is known.
type StateFinished struct{ Result }

// listener passes the engine's events on, one at a time.
func listener(onEvent func(Event)) func(states.Event) {
	var mutex sync.Mutex
	return func(event states.Event) {
		mutex.Lock()
		defer mutex.Unlock()
		switch event := event.(type) {
		case result.RunStarted:
			onEvent(RunStarted{States: event.States})
		case result.StateStarted:
			onEvent(StateStarted{Tag: event.Tag})
		case result.StateFinished:
			onEvent(StateFinished{exportResult(event.State)})
		}
	}
}

// Error is why a tree could not be compiled, rendered or run.
type Error struct {
	Problems []Problem

	cause error
}

// Problem is one thing that is wrong.
type Problem struct {
	// Kind is a word such as "pillar", "render" or "missing-sls". docs/go-api.md lists them.
	Kind string
	// File is "" and Line is 0 where they are not known.
	File string
	Line int
	// Message is one line, and quotes no source.
	Message string
}

// Error gives every problem in full, with the lines at fault.
func (e *Error) Error() string { return e.cause.Error() }

func (e *Error) Unwrap() error { return e.cause }

func exportError(err error) error {
	if err == nil {
		return nil
	}
	exported := &Error{cause: err}
	for _, p := range problem.Split(err) {
		exported.Problems = append(exported.Problems, Problem{
			Kind: string(p.Kind), File: p.At.File, Line: p.At.Line, Message: p.Message,
		})
	}
	return exported
}
