package states

import (
	"fmt"
	"maps"
	"slices"

	"formula/jinja/diag"
)

// The registry is filled during package initialisation and only read afterwards.
var (
	registeredStates    = make(map[string]*State, 256)
	registeredFunctions = make(map[string]*Function, 1024)
)

func add[T any](table map[string]*T, name string, entry *T) {
	if table[name] != nil {
		panic("states: " + name + " is registered twice")
	}
	table[name] = entry
}

// RegisteredState returns the built-in state of that name, or nil.
func RegisteredState(name string) *State { return registeredStates[name] }

// RegisteredFunction returns the built-in function of that name, or nil.
func RegisteredFunction(name string) *Function { return registeredFunctions[name] }

// RegisteredStateNames lists the built-in states in order.
func RegisteredStateNames() []string { return slices.Sorted(maps.Keys(registeredStates)) }

// RegisteredFunctionNames lists the built-in functions in order.
func RegisteredFunctionNames() []string { return slices.Sorted(maps.Keys(registeredFunctions)) }

// NotFoundError is a state or function that nothing provides.
type NotFoundError struct {
	Name   string
	Known  func() []string // the names to suggest from
	Reason error           // why a file that was meant to provide it does not; may be nil
}

func (e *NotFoundError) Error() string {
	return fmt.Sprintf("'%s' is not available%s", e.Name, e.Suggestion())
}

// Suggestion is "; did you mean 'x'?", or ": " and the Reason, or "".
func (e *NotFoundError) Suggestion() string {
	if e.Reason != nil {
		return ": " + e.Reason.Error()
	}
	return diag.DidYouMean(e.Name, e.Known())
}
