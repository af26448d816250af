package pkg

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
)

type namedArgs struct {
	Name string
	Options
}

func init() {
	registerAction("pkg.install", "Installs packages, and returns the old and new version of each that changed.", install)
}

func install(s *session, w host.Writer, a *namedArgs) (any, error) {
	targets, err := s.targets(strings.Split(a.Name, ",")...)
	if err != nil || targets == nil {
		return value.NewDict(), err
	}
	return s.installAll(w, targets, a.refreshOr(false))
}

// installAll installs targets, and returns what changed even if it fails.
func (s *session) installAll(w host.Writer, targets []target, refresh bool) (*value.Dict, error) {
	if s.options.Debconf != "" {
		if _, err := s.env.Call("debconf.set_file", value.Positional(s.options.Debconf, s.env.Saltenv)); err != nil {
			return nil, err
		}
	}
	if err := s.refreshIf(refresh && !s.alreadyIndexed(targets)); err != nil {
		return nil, fmt.Errorf("An error was encountered while installing package(s): %w", err)
	}
	exact, unresolved := s.resolve(targets)
	before, after, err := s.track(func(now *inventory) error {
		if exact == nil {
			return nil
		}
		return s.install(w, exact, now)
	})
	changes := difference(before.installed, after.installed)
	if s.options.Reinstall && err == nil {
		for _, name := range namesOf(exact) {
			changes.Set(name, change(joined(before.installed[name]), joined(after.installed[name])))
		}
	}
	return changes, problem("installing", errors.Join(unresolved, err))
}

// alreadyIndexed says whether every target is pinned to the version that the index offers now.
func (s *session) alreadyIndexed(targets []target) bool {
	if slices.ContainsFunc(targets, func(t target) bool { return t.version == "" }) {
		return false
	}
	found, err := s.candidates(namesOf(targets))
	return err == nil && !slices.ContainsFunc(targets, func(t target) bool { return found[t.name] != t.version })
}

// resolve fetches files, and turns ranges and wildcards into the newest version that fits.
// It leaves out the targets for which that fails.
func (s *session) resolve(targets []target) (exact []target, failures error) {
	for _, t := range targets {
		var err error
		t.version = strings.TrimLeft(t.version, "=")
		switch {
		case t.source != "":
			t, err = s.fetched(t)
		case t.version == "latest":
			t.version = ""
		case isRange(t.version) || strings.Contains(t.version, "*"):
			t.version, err = s.bestOffer(t)
		}
		failures = errors.Join(failures, err)
		if err == nil {
			exact = append(exact, t)
		}
	}
	return exact, failures
}

func (s *session) bestOffer(t target) (string, error) {
	found, err := s.offered([]string{t.name})
	bare, _, _ := strings.Cut(t.name, ":")
	versions := found[bare]
	slices.SortStableFunc(versions, func(a, b string) int { return s.compare(b, a) })
	for _, version := range versions {
		if s.matcher().meets(version, t.version) {
			return version, nil
		}
	}
	available := cmp.Or(listed(versions), "None")
	return "", cmp.Or(err, fmt.Errorf("No version matching '%s' could be found (available: %s)", t, available))
}
