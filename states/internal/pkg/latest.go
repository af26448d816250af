package pkg

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type stateArgs struct {
	Name string `arg:",required"`
	Options
}

// acrossStates are the arguments with which Salt reaches beyond the one state.
type acrossStates struct {
	Aggregate bind.Optional // only pkg.installed acts on it: the others end the same one by one
	Beacon    bind.Unsupported
}

type changeArgs struct {
	stateArgs
	acrossStates
}

func init() {
	registerState("pkg.latest", "Keeps packages installed at the newest version on offer.", checkLatest)
}

func checkLatest(s *session, a *changeArgs) (plan states.Plan, err error) {
	refresh := s.wantsRefresh()
	if value.Truth(a.Sources) {
		return plan, errors.New(`The "sources" parameter is not supported.`)
	}
	if a.noPackages() {
		return states.Settled("No packages to install provided"), nil
	}
	targets, err := s.targets(a.Name)
	if err != nil {
		return plan, err
	}
	var newer map[string]string
	err = s.refreshIf(refresh)
	if err == nil {
		newer, err = s.newer(namesOf(targets))
	}
	if err != nil {
		return plan, fmt.Errorf(
			"An error was encountered while checking the newest available version of package(s): %w", err)
	}
	now, err := s.inventory()
	if err != nil {
		return plan, err
	}
	var stale []target
	var current, currentVersions, unknown []string
	for _, name := range namesOf(targets) {
		switch {
		case newer[name] != "":
			stale = append(stale, target{name: name})
		case now.installed[name] != nil:
			current = append(current, name)
			currentVersions = append(currentVersions, name+" ("+joined(now.installed[name])+")")
		default:
			unknown = append(unknown, fmt.Sprintf("No information found for '%s'.", name))
		}
	}
	if unknown != nil {
		return plan, errors.New(strings.Join(unknown, " "))
	}
	if stale == nil {
		return allCurrent(current), nil
	}
	comment := "The following packages would be installed/upgraded: " + listedSorted(namesOf(stale))
	comment += alsoCurrent("\n", "are", currentVersions)
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		result, err := s.bringUpTo(w, stale, newer)
		result.Comment += alsoCurrent(" ", "were", current)
		return result, err
	}), nil
}

func allCurrent(names []string) states.Plan {
	switch {
	case len(names) > 10:
		return states.Settled("All %d packages are up-to-date.", len(names))
	case len(names) > 1:
		return states.Settled("All packages are up-to-date (%s).", listedSorted(names))
	}
	return states.Settled("Package %s is already up-to-date", listed(names))
}

func alsoCurrent(separator, verb string, names []string) string {
	switch {
	case len(names) > 10:
		return fmt.Sprintf("%s%d packages %s already up-to-date", separator, len(names), verb)
	case len(names) > 0:
		return fmt.Sprintf("%sThe following packages %s already up-to-date: %s", separator, verb, listedSorted(names))
	}
	return ""
}

func (s *session) bringUpTo(w host.Writer, stale []target, newer map[string]string) (result states.Result, err error) {
	result.Changes, err = s.installAll(w, stale, false)
	if err != nil {
		return result, fmt.Errorf("An error was encountered while installing package(s): %w", err)
	}
	var done, failed, sentences []string
	for _, name := range namesOf(stale) {
		if slices.Contains(strings.Split(result.Changes.Child(name).Text("new"), ","), newer[name]) {
			done = append(done, name)
		} else {
			failed = append(failed, name)
		}
	}
	if failed != nil {
		result.Status = states.Failed
		sentences = append(sentences, "The following packages failed to update: "+listedSorted(failed))
	}
	if done != nil {
		sentences = append(sentences, "The following packages were successfully installed/upgraded: "+listedSorted(done))
	}
	result.Comment = strings.Join(sentences, " ")
	return result, nil
}
