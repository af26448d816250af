package pkg

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type installedArgs struct {
	Name         string `arg:",required"`
	AllowUpdates bool
	Hold         bind.Optional
	PkgVerify    bind.Unsupported
	acrossStates
	Options
}

func init() {
	registerState("pkg.installed", "Keeps packages installed, at a version or from a file if one is given.", checkInstalled)
}

// installation sorts the packages that a state asks for by what they need.
type installation struct {
	*session
	hold         bind.Optional
	allowUpdates bool
	aggregate    bool
	ahead        *value.Dict // the changes that an earlier state made for this one
	desired      []target
	missing      []target
	early        []target // installed by an earlier state, for this one
	again        []target // to be reinstalled
	present      []target
	purging      []string // installed, but marked for dpkg to purge
	pinned       bool     // some that are present were asked for at a version
	refreshFirst bool
}

func checkInstalled(s *session, a *installedArgs) (plan states.Plan, err error) {
	in := &installation{
		session:      s,
		hold:         a.Hold,
		allowUpdates: a.AllowUpdates,
		aggregate:    wantsAggregate(s.env, a.Aggregate),
		ahead:        installedAhead(s.env),
		refreshFirst: s.wantsRefresh(),
	}
	if a.noPackages() {
		return states.Settled("No packages to install provided"), nil
	}
	in.desired, err = s.targets(a.Name)
	if err != nil {
		return plan, err
	}
	if err := in.pinLatest(); err != nil {
		return plan, err
	}
	if err := in.survey(); err != nil {
		return plan, err
	}
	if in.missing == nil && in.early == nil && in.again == nil && in.purging == nil {
		return in.holdsOnly()
	}
	comment, changes := in.prediction()
	return states.Predict(comment, changes, in.apply), nil
}

// pinLatest replaces the version "latest" with the newest that is offered or installed.
func (in *installation) pinLatest() error {
	names := namesOf(slices.DeleteFunc(slices.Clone(in.desired), func(t target) bool { return t.version != "latest" }))
	if len(names) == 0 {
		return nil
	}
	if err := in.refreshIf(in.refreshFirst); err != nil {
		return err
	}
	in.refreshFirst = false
	now, err := in.inventory()
	if err != nil {
		return err
	}
	newer, err := in.newer(names)
	for i, t := range in.desired {
		if t.version != "latest" {
			continue
		}
		in.desired[i].version = newer[t.name]
		if have := now.installed[t.name]; newer[t.name] == "" && have != nil {
			in.desired[i].version = have[len(have)-1]
		}
	}
	return err
}

func (in *installation) survey() error {
	now, err := in.inventory()
	if err != nil {
		return err
	}
	for _, t := range in.desired {
		have := now.installed[t.name]
		wanted := t
		m := in.matcher()
		m.allowUpdates = in.allowUpdates && t.source == ""
		if have != nil && t.source != "" {
			wanted, err = in.fetched(t)
			if err != nil {
				return err
			}
		}
		switch {
		case have != nil && in.options.Reinstall:
			in.again = append(in.again, t)
		case m.anyMeets(have, wanted.version) && in.ahead.Has(t.name):
			in.early = append(in.early, t)
		case m.anyMeets(have, wanted.version):
			in.present = append(in.present, t)
			in.pinned = in.pinned || t.version != ""
		default:
			in.missing = append(in.missing, t)
		}
		if have != nil && now.selected[t.name] == "purge" {
			in.purging = append(in.purging, t.name)
		}
	}
	return nil
}

func (in *installation) holdsOnly() (states.Plan, error) {
	summary := "All specified packages are already installed"
	if in.pinned {
		summary += " and are at the desired version"
	}
	if !in.hold.Given {
		return states.Settled("%s", summary), nil
	}
	marks, err := in.planHolds(namesOf(in.desired), value.Truth(in.hold.Value))
	comment := func() string { return strings.Join(append([]string{summary}, marks.comments()...), ".\n") }
	if err != nil || !marks.pending() {
		return states.Settled("%s", comment()), err
	}
	return states.Predict(comment(), nil, func(w host.Writer) (states.Result, error) {
		err := marks.apply(in.session, w)
		changes := value.NewDict()
		for _, m := range marks.done() {
			changes.Set(m.name, m.changes)
		}
		return states.Changed(changes, "%s", comment()), err
	}), nil
}

func (in *installation) prediction() (string, *value.Dict) {
	var lines []string
	changes := value.NewDict()
	expect := func(sentence string, names []string) {
		if len(names) > 0 {
			lines = append(lines, sentence+listed(names))
		}
		for _, name := range names {
			changes.Set(name, value.NewDict("new", "installed", "old", ""))
		}
	}
	expect("The following packages would be installed/updated: ", namesOf(in.missing))
	expect("The following packages would have their selection status changed from 'purge' to 'install': ", in.purging)
	expect("The following packages would be reinstalled: ", textsOf(in.again))
	return strings.Join(lines, "\n"), changes
}

func (in *installation) apply(w host.Writer) (result states.Result, err error) {
	result.Changes = value.NewDict()
	if wanted := slices.Concat(in.missing, in.again); len(wanted) > 0 {
		result.Changes, err = in.installTogether(w, wanted)
		if err != nil {
			return result, err
		}
	}
	for _, name := range namesOf(in.early) {
		result.Changes.Set(name, in.ahead.Get(name))
	}
	if err := in.unpurge(w, result.Changes); err != nil {
		return result, err
	}
	now, err := in.inventory()
	if err != nil {
		return result, err
	}
	var done, failed []target
	for _, t := range slices.Concat(in.early, in.missing) {
		name, _, _ := strings.Cut(t.name, "=") // apt takes NAME=VERSION as a name
		isDone := result.Changes.Has(name)
		if t.source == "" {
			isDone = in.matcher().anyMeets(now.installed[name], t.version)
		}
		if isDone {
			done = append(done, t)
		} else {
			failed = append(failed, t)
		}
	}
	marks, err := in.applyHolds(w, result.Changes)
	result.Comment = strings.Join(in.summary(done, failed, marks), "\n")
	if failed != nil {
		result.Status = states.Failed
	}
	return result, err
}

func (in *installation) unpurge(w host.Writer, changes *value.Dict) error {
	marked := value.NewDict()
	for _, name := range in.purging {
		if _, err := in.mark(w, name, false); err != nil {
			return err
		}
		marked.Set(name, change("purge", "install"))
		changes.Set("purge_desired", marked)
	}
	return nil
}

// applyHolds adds each new mark to the package's changes as a second line, as Salt does.
func (in *installation) applyHolds(w host.Writer, changes *value.Dict) (holdMarks, error) {
	if !in.hold.Given {
		return nil, nil
	}
	marks, err := in.planHolds(namesOf(in.desired), value.Truth(in.hold.Value))
	if err == nil {
		err = marks.apply(in.session, w)
	}
	for _, m := range marks.done() {
		entry := changes.Child(m.name)
		if entry == nil {
			changes.Set(m.name, value.NewDict("new", m.changes.Get("new")))
		}
		for _, side := range entry.Names() {
			entry.Set(side, strings.TrimPrefix(entry.Text(side)+"\n"+m.changes.Text(side), "\n"))
		}
	}
	return marks, err
}

func (in *installation) summary(done, failed []target, marks holdMarks) (lines []string) {
	if failed != nil {
		lines = append(lines, "The following packages failed to install/update: "+listed(textsOf(failed)))
	}
	names := listed(textsOf(done))
	switch {
	case len(names) >= 20 && len(done) == 1:
		lines = append(lines, "1 targeted package was installed/updated.")
	case len(names) >= 20:
		lines = append(lines, fmt.Sprintf("%d targeted packages were installed/updated.", len(done)))
	case done != nil:
		lines = append(lines, "The following packages were installed/updated: "+names)
	}
	lines = append(lines, marks.done().comments()...)
	if len(in.present) > 20 {
		lines = append(lines, fmt.Sprintf("%d targeted packages were already installed", len(in.present)))
	} else if in.present != nil {
		lines = append(lines, "The following packages were already installed: "+listed(textsOf(in.present)))
	}
	lines = append(lines, marks.untouched().comments()...)
	for _, t := range in.again {
		lines = append(lines, fmt.Sprintf("Package %s was reinstalled.", t))
	}
	return lines
}
