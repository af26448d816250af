package pkg

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// removal is "remove" or "purge", the verb of its messages.
type removal string

func init() {
	registerState("pkg.removed", "Keeps packages uninstalled.", removal("remove").check)
	registerState("pkg.purged", "Keeps packages uninstalled, with their configuration files gone.", removal("purge").check)
	registerAction("pkg.remove", "Uninstalls packages.", removal("remove").call)
	registerAction("pkg.purge", "Uninstalls packages and deletes their configuration files.", removal("purge").call)
	registerAction("pkg.autoremove", "Uninstalls the packages that were installed only for others that are gone.",
		autoremove)
}

// survey sorts targets into those that the host has, and the names of the rest.
func (r removal) survey(s *session, targets []target) (present []target, absent []string, err error) {
	now, err := s.inventory()
	if err != nil {
		return nil, nil, err
	}
	onDisk := now.onDisk()
	for _, t := range expandWildcards(targets, now) {
		have := onDisk[t.name]
		match := slices.IndexFunc(have, func(version string) bool { return s.matcher().meets(version, t.version) })
		switch {
		case match >= 0 && t.version != "":
			present = append(present, target{name: t.name, version: have[match]})
		case match >= 0, r == "purge" && now.removed[t.name] != nil:
			present = append(present, t)
		default:
			absent = append(absent, t.name)
		}
	}
	return present, absent, nil
}

// expandWildcards puts the packages that a name such as linux-image-5* matches in its place, if there are any.
func expandWildcards(targets []target, now *inventory) (expanded []target) {
	for _, t := range targets {
		var names []string
		if strings.Contains(t.name, "*") {
			names = slices.AppendSeq(slices.Collect(maps.Keys(now.onDisk())), maps.Keys(now.removed))
			names = slices.DeleteFunc(names, func(name string) bool { return !pyre.Glob(t.name, name) })
			slices.Sort(names)
		}
		if len(names) == 0 {
			expanded = append(expanded, t)
		}
		for _, name := range names {
			expanded = append(expanded, target{name: name, version: t.version})
		}
	}
	return expanded
}

func (r removal) run(s *session, w host.Writer, targets []target) (*value.Dict, error) {
	before, after, err := s.track(func(*inventory) error { return s.remove(w, targets, r == "purge") })
	changes := difference(before.onDisk(), after.onDisk())
	if r == "purge" && before.removed != nil {
		changes = value.NewDict("removed", difference(before.removed, after.removed), "installed", changes)
	}
	return changes, problem("removing", err)
}

func (r removal) call(s *session, w host.Writer, a *namedArgs) (any, error) {
	targets, err := s.targets(strings.Split(a.Name, ",")...)
	if err == nil {
		targets, _, err = r.survey(s, targets)
	}
	if err != nil || targets == nil {
		return value.NewDict(), err
	}
	return r.run(s, w, targets)
}

func (r removal) check(s *session, a *changeArgs) (plan states.Plan, err error) {
	if a.noPackages() { // the name is then only the state's ID
		return states.Settled("%s", r.nothingToDo(s, nil)), nil
	}
	targets, err := s.targets(a.Name)
	if err != nil {
		return plan, err
	}
	present, absent, err := r.survey(s, targets)
	if err != nil || present == nil {
		return states.Settled("%s", r.nothingToDo(s, targets)), err
	}
	names := slices.Sorted(slices.Values(namesOf(present)))
	expected := value.NewDict()
	for _, name := range names {
		expected.Set(name, value.NewDict("new", string(r)+"d", "old", ""))
	}
	comment := fmt.Sprintf("The following packages will be %sd: %s.", r, listed(names))
	return states.Predict(comment, expected, func(w host.Writer) (states.Result, error) {
		changes, err := r.run(s, w, present)
		result := states.Changed(changes, "All targeted packages were %sd.", r)
		if absent != nil {
			result.Comment = fmt.Sprintf(
				"The following packages were not installed: %s The following packages were %sd: %s.",
				listedSorted(absent), r, listed(names))
		}
		if err != nil {
			return result, err
		}
		left, _, err := r.survey(s, present)
		if left != nil {
			err = fmt.Errorf("The following packages failed to %s: %s.", r, listedSorted(namesOf(left)))
		}
		return result, err
	}), nil
}

func (r removal) nothingToDo(s *session, targets []target) string {
	if r == "purge" {
		return "None of the targeted packages are installed or partially installed"
	}
	now, err := s.inventory()
	if err == nil && slices.ContainsFunc(targets, func(t target) bool { return now.installed[t.name] != nil }) {
		return "All specified packages (matching specified versions) are already absent"
	}
	return "All specified packages are already absent"
}

type autoremoveArgs struct {
	ListOnly bool
	Purge    bool
	Options
}

func autoremove(s *session, w host.Writer, a *autoremoveArgs) (any, error) {
	manager, isApt := s.manager.(apt)
	if !isApt {
		return nil, errors.New("'pkg.autoremove' is available only with apt")
	}
	if !a.ListOnly {
		before, after, err := s.track(func(*inventory) error {
			return manager.get(w, "autoremove", nil, tool.FlagIf(a.Purge, "--purge")...)
		})
		return difference(before.onDisk(), after.onDisk()), problem("removing", err)
	}
	out, err := manager.ask("apt-get", "--just-print", "autoremove")
	var names []string
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "Remv" {
			names = append(names, words[1])
		}
	}
	slices.Sort(names)
	return value.ListOf(names), err
}
