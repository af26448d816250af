package result

// Waiting is sent once if another run holds the machine, which this one then waits for.
type Waiting struct {
	For string // such as "another run (PID 7)"
}

// RunStarted is sent before the first state runs. The states that a state runs in turn send no events.
type RunStarted struct {
	States int // how many there are
}

// StateStarted is sent before a state runs, or is found to be held back.
type StateStarted struct {
	Tag string
}

// StateFinished is sent as soon as a state's result is known.
type StateFinished struct{ *State }

// EventFired follows the StateFinished of a state with fire_event, for a caller that can reach a master.
type EventFired struct {
	Name  any // the fire_event argument
	State *State
}
