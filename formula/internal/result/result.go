// Package result is what became of a run's states, and the events that tell of it as it happens.
package result

import (
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states"
)

// State is what became of one state.
type State struct {
	// Tag is the state's key in Salt's results, such as file_|-motd_|-/etc/motd_|-managed.
	Tag string
	// Function is the state function, such as file.managed.
	Function      string
	ID, Name, SLS string

	Status  states.Status
	Comment string
	Changes *value.Dict // nil or empty for none
	// Blocked marks a state that failed only because one of its requisites did.
	Blocked  bool
	Duration time.Duration

	// Return is the same in the shape that Salt gives it, with any further keys of the state's own.
	Return *value.Dict
}

// Changed says whether the state changed something, or in test mode would.
func (s *State) Changed() bool { return s.Status == states.Pending || s.Changes.Len() > 0 }

// FromReturn reads a state's result in Salt's shape, as another host sends it.
func FromReturn(tag string, returned *value.Dict) *State {
	parts := strings.Split(tag, "_|-")
	milliseconds, _ := value.AsFloat(returned.Get("duration"))
	s := &State{
		Tag:      tag,
		Function: parts[0] + "." + parts[len(parts)-1],
		ID:       returned.Text("__id__"),
		Name:     returned.Text("name"),
		SLS:      returned.Text("__sls__"),
		Comment:  strings.Join(value.Strs(value.OneOrMany(returned.Get("comment"))), "\n"),
		Changes:  returned.Child("changes"),
		Duration: time.Duration(milliseconds * float64(time.Millisecond)),
		Return:   returned,
	}
	switch returned.Get("result") {
	case nil:
		s.Status = states.Pending
	case false:
		s.Status = states.Failed
	}
	return s
}

// Run is what became of all the states of a run.
type Run struct {
	// States are in the order that they started. One that the run never reached is not among them.
	States []*State
	// Test says that the results are predictions.
	Test bool
	// Failed is set if the run was interrupted, or a state failed and no onfail state with `onfail_stop:
	// False` made up for it.
	Failed bool
}

// Returns gives the results as Salt does, by tag. Terse leaves out the states that had nothing to do.
func (r *Run) Returns(terse bool) *value.Dict {
	returns := value.WithCapacity(len(r.States))
	for _, s := range r.States {
		if !terse || s.Status == states.Failed || s.Changed() {
			returns.Set(s.Tag, s.Return)
		}
	}
	return returns
}
