// Package accumulator holds the text that file.accumulated gathers for other states.
package accumulator

import (
	"path/filepath"
	"slices"
	"sync"

	"formula/jinja/value"
	"formula/states"
)

// Set holds the text that file.accumulated gathers during a run, for each file.
type Set struct {
	mutex  sync.Mutex
	byFile map[string][]*Accumulator
}

// Accumulator is one named list of a file.
type Accumulator struct {
	Name       string
	Items      []any
	Dependents []string // the IDs of the states that it was declared for
}

// Of returns the run's accumulators.
func Of(env *states.Env) *Set { return states.Kept[Set](env.Run) }

// Add appends the items that the accumulator lacks, and says whether there were any.
func (a *Set) Add(filename, name string, items []any, dependents []string) (added bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	filename = filepath.Clean(filename)
	if a.byFile == nil {
		a.byFile = map[string][]*Accumulator{}
	}
	at := slices.IndexFunc(a.byFile[filename], func(known *Accumulator) bool { return known.Name == name })
	if at < 0 {
		at = len(a.byFile[filename])
		a.byFile[filename] = append(a.byFile[filename], &Accumulator{Name: name})
	}
	accumulator := a.byFile[filename][at]
	accumulator.Dependents = append(accumulator.Dependents, dependents...)
	for _, item := range items {
		if value.Index(accumulator.Items, item) < 0 {
			accumulator.Items = append(accumulator.Items, item)
			added = true
		}
	}
	return added
}

// For returns copies of a file's accumulators, in the order of their first use.
func (a *Set) For(filename string) (found []Accumulator) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, known := range a.byFile[filepath.Clean(filename)] {
		found = append(found, Accumulator{known.Name, slices.Clone(known.Items), slices.Clone(known.Dependents)})
	}
	return found
}

// Variable is what a file's template sees as accumulator, or nil if it has none.
func (a *Set) Variable(filename string) *value.Dict {
	found := a.For(filename)
	if found == nil {
		return nil
	}
	variable := value.NewDict()
	for _, accumulator := range found {
		variable.Set(accumulator.Name, value.NewList(accumulator.Items...))
	}
	return variable
}
