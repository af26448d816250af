package pkg

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type heldArgs struct {
	Name    string `arg:",required"`
	Replace bool
	Options
}

type unheldArgs struct {
	Name string `arg:",required"`
	All  bool
	Options
}

func init() {
	registerAction("pkg.hold", "Holds packages at their version.", setHolds(true))
	registerAction("pkg.unhold", "Lifts the hold on packages.", setHolds(false))
	states.Register(spec("pkg.held", "Keeps packages held at their version.", checkHeld))
	states.Register(spec("pkg.unheld", "Keeps packages free of holds.", checkUnheld))
}

// holdMark is one package's hold: as wanted already, pending, or done once it has changes.
type holdMark struct {
	name, selection string
	wanted, onDnf   bool
	changes         *value.Dict
}

func (s *session) newMark(name, selection string, wanted bool) *holdMark {
	_, onDnf := s.manager.(dnf)
	return &holdMark{name: name, selection: selection, wanted: wanted, onDnf: onDnf}
}

func (m *holdMark) pending() bool { return m.changes == nil && (m.selection == "hold") != m.wanted }

func (m *holdMark) comment() string {
	type wording struct{ already, would, did string }
	words := wording{"is already set not to be held", "is set not to be held", "is no longer being held"}
	if m.wanted {
		words = wording{"is already set to be held", "is set to be held", "is now being held"}
	} else if m.onDnf {
		words = wording{"is not being held", "is set to be unheld", "is no longer held"}
	}
	switch {
	case m.changes != nil:
		return fmt.Sprintf("Package %s %s.", m.name, words.did)
	case m.pending():
		return fmt.Sprintf("Package %s %s.", m.name, words.would)
	}
	return fmt.Sprintf("Package %s %s.", m.name, words.already)
}

type holdMarks []*holdMark

func (s *session) planHolds(names []string, wanted bool) (marks holdMarks, err error) {
	selections, err := s.currentSelections()
	for _, name := range names {
		marks = append(marks, s.newMark(name, selections[name], wanted))
	}
	return marks, err
}

type selectionsKey struct{}

// currentSelections asks once for all the states that change nothing.
func (s *session) currentSelections() (map[string]string, error) {
	return states.Fact(s.env.Run, selectionsKey{}, s.selections)
}

func (marks holdMarks) pending() bool { return slices.ContainsFunc(marks, (*holdMark).pending) }

func (marks holdMarks) done() holdMarks {
	return slices.DeleteFunc(slices.Clone(marks), func(m *holdMark) bool { return m.changes == nil })
}

func (marks holdMarks) untouched() holdMarks {
	return slices.DeleteFunc(slices.Clone(marks), func(m *holdMark) bool { return m.changes != nil })
}

func (marks holdMarks) comments() (lines []string) {
	for _, m := range marks {
		lines = append(lines, m.comment())
	}
	return lines
}

func (marks holdMarks) apply(s *session, w host.Writer) error {
	for _, m := range marks {
		if m.pending() {
			selection, err := s.mark(w, m.name, m.wanted)
			if err != nil {
				return err
			}
			m.changes = change(m.selection, selection)
		}
	}
	return nil
}

// report gives each mark in the form of a state's return.
func (marks holdMarks) report() *value.Dict {
	report := value.NewDict()
	for _, m := range marks {
		status := states.Succeeded
		if m.pending() {
			status = states.Pending
		}
		changes := value.NewDict()
		changes.Update(m.changes)
		report.Set(m.name,
			value.NewDict("name", m.name, "changes", changes, "result", status.Value(), "comment", m.comment()))
	}
	return report
}

// setHolds is pkg.hold or pkg.unhold. Unlike most functions, Salt's heed test mode, so these settle a plan.
func setHolds(held bool) func(*session, host.Writer, *namedArgs) (any, error) {
	return func(s *session, _ host.Writer, a *namedArgs) (any, error) {
		targets, err := s.targets(a.Name)
		if err != nil {
			return nil, err
		}
		if targets == nil {
			return nil, errors.New("One of name, pkgs, or sources must be specified.")
		}
		marks, err := s.planHolds(namesOf(targets), held)
		plan := states.Plan{Apply: func(w host.Writer) (states.Result, error) { return states.Result{}, marks.apply(s, w) }}
		if result := states.Settle(s.env, plan, err); result.Status == states.Failed {
			return nil, errors.New(result.Comment)
		}
		return marks.report(), nil
	}
}

func checkHeld(s *session, a *heldArgs) (states.Plan, error) {
	if a.noPackages() && !a.Replace {
		return states.Settled("No packages to be held provided"), nil
	}
	return s.holdState(a.Name, true, a.Replace)
}

func checkUnheld(s *session, a *unheldArgs) (states.Plan, error) {
	if a.noPackages() && !a.All {
		return states.Settled("No packages to be unheld provided"), nil
	}
	return s.holdState(a.Name, false, a.All)
}

// holdState predicts success, not a pending change, because Salt's test mode does.
func (s *session) holdState(name string, held, freeOthers bool) (plan states.Plan, err error) {
	if s.options.noPackages() {
		name = ""
	}
	targets, err := s.targets(name)
	if err != nil {
		return plan, err
	}
	selections, err := s.currentSelections()
	if err != nil {
		return plan, err
	}
	names := namesOf(targets)
	if freeOthers {
		names = append(names, slices.Sorted(maps.Keys(selections))...)
	}
	var marks holdMarks
	var lines []string
	seen := map[string]bool{}
	for i, name := range names {
		m := s.newMark(name, selections[name], held && i < len(targets))
		if !seen[name] && m.pending() {
			marks = append(marks, m)
			participle := "unheld"
			if m.wanted {
				participle = "held"
			}
			lines = append(lines, fmt.Sprintf("The following package would be %s: %s", participle, name))
		}
		seen[name] = true
	}
	if marks == nil {
		return states.Settled("No changes made"), nil
	}
	plan.Comment = strings.Join(lines, "\n")
	plan.Apply = func(w host.Writer) (states.Result, error) {
		err := marks.apply(s, w)
		comment := strings.ReplaceAll(strings.Join(marks.comments(), "\n"), "now being held.", "now being held")
		return states.Changed(marks.done().report(), "%s", comment), err
	}
	return plan, nil
}
