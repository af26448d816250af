package pkg

import (
	"fmt"
	"maps"
	"slices"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.Register(spec("pkg.uptodate", "Keeps the whole system upgraded.", checkUptodate))
	registerAction("pkg.upgrade", "Upgrades every package, and returns what changed.", upgrade)
	registerQuery("pkg.list_upgrades", "Returns the newer version of each package that has one.", listUpgrades)
}

func upgrade(s *session, w host.Writer, a *Options) (any, error) {
	targets, err := s.targets(a.Extra.Text("name"))
	if err != nil {
		return nil, err
	}
	if err := s.refreshIf(a.refreshOr(true)); err != nil {
		return nil, err
	}
	return s.upgradeAll(w, namesOf(targets))
}

func listUpgrades(s *session, a *Options) (any, error) {
	if err := s.refreshIf(a.refreshOr(true)); err != nil {
		return nil, err
	}
	found, err := s.upgrades()
	return sortedDict(found, func(version string) any { return version }), err
}

func (s *session) upgradeAll(w host.Writer, names []string) (*value.Dict, error) {
	before, after, err := s.track(func(*inventory) error { return s.upgrade(w, names) })
	return difference(before.installed, after.installed), problem("upgrading", err)
}

func checkUptodate(s *session, a *stateArgs) (plan states.Plan, err error) {
	if a.DistUpgrade == nil && a.Pkgs == nil {
		// Left to their defaults, the list would count packages that the upgrade keeps back, at every run.
		a.DistUpgrade = new(false)
	}
	targets, err := s.targets()
	if err != nil {
		return plan, err
	}
	if err := s.refreshIf(a.refreshOr(false)); err != nil {
		return plan, err
	}
	found, err := s.upgrades()
	if err != nil {
		return plan, err
	}
	now, err := s.inventory()
	if err != nil {
		return plan, err
	}
	names := namesOf(targets)
	expected := value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if a.Pkgs == nil || slices.Contains(names, name) {
			expected.Set(name, value.NewDict("new", found[name], "old", joined(now.installed[name])))
		}
	}
	if expected.Len() == 0 {
		return states.Settled("System is already up-to-date"), nil
	}
	return states.Predict("System update will be performed", expected, func(w host.Writer) (states.Result, error) {
		if a.Pkgs != nil {
			names = expected.Names() // naming one that is current would have apt mark it as installed by hand
		}
		changes, err := s.upgradeAll(w, names)
		missed := slices.DeleteFunc(expected.Names(), func(name string) bool { return changes.Has(name) })
		if err == nil && a.Pkgs != nil && len(missed) > 0 {
			err = fmt.Errorf("The following package(s) failed to update: %s", listed(missed))
		}
		return states.Changed(changes, "Upgrade ran successfully"), err
	}), nil
}
