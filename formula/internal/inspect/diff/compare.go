package diff

import (
	"slices"
	"sort"
	"strings"

	"formula/formula/internal/present/location"
)

// Change is what became of a state, an argument or a file.
type Change string

// The changes.
const (
	Added   Change = "added"
	Removed Change = "removed"
	Changed Change = "changed"
)

// Report is how two sides differ. Its text is masked already.
type Report struct {
	States []State `json:"states"`
	Files  []File  `json:"files"`
	// Uncompared are the states whose files fail to render in the same way on both sides.
	Uncompared []State `json:"uncompared"`
}

// emptyReport has lists that JSON shows as [], and not as null.
func emptyReport() Report {
	return Report{States: []State{}, Files: []File{}, Uncompared: []State{}}
}

// State is a state that differs, as the new side has it unless it was removed.
type State struct {
	Change    Change          `json:"change,omitempty"`
	ID        string          `json:"id"`
	Function  string          `json:"function"`
	Name      string          `json:"name"`
	SLS       string          `json:"sls"`
	At        *location.Place `json:"at"`
	Arguments []Argument      `json:"arguments,omitempty"`
	// Moved is set if it changed places with other states. It now follows the ID After, or else comes first.
	Moved    bool   `json:"moved,omitempty"`
	After    string `json:"after,omitempty"`
	OldError string `json:"old_error,omitempty"`
	NewError string `json:"new_error,omitempty"`
}

// Differs says whether there is anything to review.
func (r *Report) Differs() bool { return len(r.States)+len(r.Files) > 0 }

// Secrecy says what a report keeps to itself.
type Secrecy struct {
	Mask       func(text string) string
	ShowHidden bool // show the content of files with show_changes: False
}

type comparison struct {
	Secrecy
	Report
	partner map[*state]*state // both ways
	touched map[*state]bool   // a file of theirs differs
}

// Compare reports removed states first, then the others in the order of the new side.
func Compare(old, new Side, secrecy Secrecy) *Report {
	c := &comparison{
		Secrecy: secrecy,
		Report:  emptyReport(),
		partner: map[*state]*state{},
		touched: map[*state]bool{},
	}
	c.pairBy(old, new, func(s *state) [3]string { return [3]string{s.module, s.id, s.name} })
	c.pairBy(old, new, func(s *state) [3]string { return [3]string{s.module, s.id} })
	c.compareFiles(old, new)
	for _, s := range old {
		if c.partner[s] == nil {
			c.States = append(c.States, c.describe(Removed, s))
		}
	}
	moved := c.moved(old, new)
	for i, s := range new {
		entry := c.describe(Changed, s)
		entry.Moved = moved[s]
		if entry.Moved && i > 0 {
			entry.After = c.Mask(new[i-1].id)
		}
		c.compareState(c.partner[s], s, entry)
	}
	return &c.Report
}

// pairBy pairs the states that have no partner yet, and share a key with just one such state of the other side.
func (c *comparison) pairBy(old, new Side, key func(*state) [3]string) {
	groups := map[[3]string][2][]*state{}
	for i, side := range []Side{old, new} {
		for _, s := range side {
			if c.partner[s] == nil {
				group := groups[key(s)]
				group[i] = append(group[i], s)
				groups[key(s)] = group
			}
		}
	}
	for _, group := range groups {
		if len(group[0]) != len(group[1]) {
			continue
		}
		for i, s := range group[0] {
			other := group[1][i]
			if len(group[0]) == 1 || s.name == other.name {
				c.partner[s] = other
				c.partner[other] = s
			}
		}
	}
}

func (c *comparison) describe(change Change, s *state) State {
	return State{
		Change:   change,
		ID:       c.Mask(s.id),
		Function: c.Mask(s.module + "." + s.function),
		Name:     c.Mask(s.name),
		SLS:      c.Mask(s.sls),
		At:       s.at,
	}
}

func (c *comparison) compareState(old, new *state, entry State) {
	entry.NewError = c.fault(new)
	if old == nil {
		entry.Change = Added
		entry.Arguments = c.compareArguments(&state{}, new)
		c.States = append(c.States, entry)
		return
	}
	entry.OldError = c.fault(old)
	if old.fault == new.fault && new.fault != "" {
		unknown := entry
		unknown.Change = ""
		c.Uncompared = append(c.Uncompared, unknown)
		entry.OldError = ""
		entry.NewError = ""
	}
	entry.Arguments = c.compareArguments(old, new)
	if len(entry.Arguments) > 0 || entry.Moved || old.fault != new.fault || c.touched[old] || c.touched[new] {
		c.States = append(c.States, entry)
	}
}

// fault leaves out the lines that an error quotes of a hidden file.
func (c *comparison) fault(s *state) string {
	message := c.Mask(s.fault)
	if !c.ShowHidden && c.isHidden(s) {
		message, _, _ = strings.Cut(message, "\n")
	}
	return message
}

// moved returns the fewest states of the new side whose moving explains its order:
// those outside a longest run that both sides have in the same order.
func (c *comparison) moved(old, new Side) map[*state]bool {
	place := make(map[*state]int, len(old))
	for i, s := range old {
		place[c.partner[s]] = i
	}
	common := slices.DeleteFunc(slices.Clone(new), func(s *state) bool { return c.partner[s] == nil })
	moved := map[*state]bool{}
	previous := map[*state]*state{}
	var ends []*state // ends[n] is the best last state of a run of n+1
	for _, s := range common {
		moved[s] = true
		n := sort.Search(len(ends), func(n int) bool { return place[ends[n]] > place[s] })
		if n > 0 {
			previous[s] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, s)
		}
		ends[n] = s
	}
	if len(ends) > 0 {
		for s := ends[len(ends)-1]; s != nil; s = previous[s] {
			delete(moved, s)
		}
	}
	return moved
}
