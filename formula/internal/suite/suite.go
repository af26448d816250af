// Package suite finds the tests that a formula's checkout already has.
package suite

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/input/checkout"
	"formula/formula/internal/suite/dependency"
	"formula/jinja/diag"
	"formula/jinja/pyre"
	"formula/jinja/value"
)

// Suite is one set of pillar and states on one platform. Its paths are absolute, and a run does not change it.
type Suite struct {
	Name     string
	Platform Platform
	// Listed is set when the platform is one of a kitchen file's, and so part of the suite's title.
	Listed bool
	// OnlyListed is set when the suite names the platforms that it is for, and Excluded are those that it is not for.
	OnlyListed bool
	Excluded   []Platform
	At         diag.Position // where it is declared

	Settings *value.Dict // of the minion
	Grains   *value.Dict // laid over the platform's
	Hostname string      // "" for the platform's
	Saltenv  string
	SLS      []string // with none, the top file decides

	States, Pillar Tree
	PillarFiles    []string // merged over the pillar tree
	Dependencies   []dependency.Dependency

	// OnlyShown is set where the formula's own test stops at state.show_sls, before extend and the _in requisites.
	OnlyShown bool

	// Meta is a folder below the roots whose files must all render.
	// MetaUnchecked is set where the formula's own test skips them.
	Meta          string
	MetaUnchecked bool

	MockBin  string // leads PATH
	Verifier Verifier
}

// Tree is the roots of states or pillar. Data and Links come before Roots.
type Tree struct {
	Data  *value.Dict // name -> the content of a YAML file
	Links *value.Dict // name -> the file or folder that goes by it
	Roots []string
}

// Title names the suite in a report.
func (s *Suite) Title() string {
	if s.Listed {
		return s.Name + " on " + s.Platform.Name
	}
	return s.Name
}

// Paths lists the files and folders that the suite names.
func (s *Suite) Paths() []string {
	paths := slices.Concat(s.States.Roots, s.Pillar.Roots, s.PillarFiles, s.Verifier.Profiles, s.Verifier.InputFiles)
	for _, links := range []*value.Dict{s.States.Links, s.Pillar.Links} {
		for _, target := range links.All() {
			paths = append(paths, value.Str(target))
		}
	}
	return paths
}

// Set is what was found in a checkout.
type Set struct {
	Dir     string
	Formula string // "" for a whole state tree
	Source  string // the file that the suites follow, below Dir
	Suites  []*Suite
	LeftOut []string // platforms whose grains are not known
	// PassedOver are the suites of a kitchen file that tests/run_tests.sh took precedence over.
	PassedOver []*Suite
}

// Named returns the first suite with a name, which must be that of one.
func (set *Set) Named(name string) *Suite {
	return set.Suites[slices.IndexFunc(set.Suites, func(s *Suite) bool { return s.Name == name })]
}

// Query says which suites to find.
type Query struct {
	Dir               string
	Kitchen           bool     // prefer the kitchen file to tests/run_tests.sh
	Suites, Platforms []string // globs; none means all
}

// Find returns at least one suite, or says why there is none.
func Find(q Query) (*Set, error) {
	set, err := discover(q)
	if err != nil {
		return nil, err
	}
	declared, err := dependency.Declared(q.Dir)
	if err != nil {
		return nil, err
	}
	for _, s := range set.Suites {
		s.Dependencies = slices.Concat(s.Dependencies, declared)
	}
	return set, set.narrow(q)
}

func discover(q Query) (*Set, error) {
	kitchenFile := findKitchen(q.Dir)
	if q.Kitchen && kitchenFile == "" {
		return nil, fmt.Errorf("%s has no kitchen.yml or .kitchen.yml", q.Dir)
	}
	name, unnamed := checkout.Formula(q.Dir)
	if !q.Kitchen && unnamed == nil && (kitchenFile == "" || exists(q.Dir, runTestsScript)) {
		if set, err := fromTestPillars(q.Dir, name); err != nil || len(set.Suites) > 0 {
			set.borrowFromKitchen(kitchenFile)
			return set, err
		}
	}
	switch {
	case kitchenFile != "":
		return fromKitchen(q.Dir, kitchenFile, name)
	case !exists(q.Dir, examplePillar) && (unnamed == nil || errors.Is(unnamed, checkout.ErrNoFormula) ||
		errors.Is(unnamed, checkout.ErrSeveral) && !exists(q.Dir, "tests/pillar")):
		return nil, fmt.Errorf("no suite in %s: it has no tests/pillar/*.sls that configures the formula, "+
			"no kitchen.yml and no %s", q.Dir, examplePillar)
	case errors.Is(unnamed, checkout.ErrSeveral):
		return nil, fmt.Errorf("%s has several formulas; "+
			"name the one to test in metadata.yml or FORMULA, as 'name: NAME'", q.Dir)
	case unnamed != nil:
		return nil, unnamed
	}
	example := withPillarFile(q.Dir, name, examplePillar, filepath.Join(q.Dir, examplePillar))
	return &Set{Dir: q.Dir, Formula: name, Source: examplePillar, Suites: []*Suite{example}}, nil
}

const examplePillar = "pillar.example"

// withPillarFile is the suite that applies a formula under one pillar file.
func withPillarFile(dir, formula, name, file string) *Suite {
	return &Suite{
		Name: name, Platform: defaultPlatform(), At: diag.Position{File: file}, Saltenv: "base", SLS: []string{formula},
		States: Tree{Roots: []string{dir}}, PillarFiles: []string{file},
	}
}

func (set *Set) narrow(q Query) error {
	if len(set.Suites) == 0 && len(set.LeftOut) > 0 {
		return fmt.Errorf("%s has no Linux platform that formula knows, only %s", set.Source,
			strings.Join(set.LeftOut, ", "))
	} else if len(set.Suites) == 0 {
		return fmt.Errorf("%s has no suite for any of its platforms", set.Source)
	}
	if len(q.Platforms) > 0 && !set.Suites[0].Listed {
		set.onPlatforms(q.Platforms)
	}
	set.LeftOut = slices.DeleteFunc(set.LeftOut, func(name string) bool { return !matchesAny(q.Platforms, name) })
	if err := set.keep("suite", q.Suites, func(s *Suite) []string { return []string{s.Name} }); err != nil {
		return err
	}
	return set.keep("platform", q.Platforms, func(s *Suite) []string {
		return append([]string{s.Platform.Name}, s.Platform.Aliases...)
	})
}

// keep drops the suites that no glob picks.
// A glob that picks nothing is an error, since a mistyped one would pass for ever.
func (set *Set) keep(kind string, globs []string, namesOf func(*Suite) []string) error {
	var names []string
	for _, s := range set.Suites {
		names = append(names, namesOf(s)...)
	}
	for _, glob := range globs {
		if !matchesAny([]string{glob}, names...) {
			return fmt.Errorf("no %s that can run matches '%s'; --list shows them", kind, glob)
		}
	}
	set.Suites = slices.DeleteFunc(set.Suites, func(s *Suite) bool { return !matchesAny(globs, namesOf(s)...) })
	return nil
}

// onPlatforms moves suites that list no platform to those that are named in full.
func (set *Set) onPlatforms(names []string) {
	all := slices.Clone(set.Suites)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		platform, known := platformNamed(name)
		if !known || matchesAny([]string{name}, set.Suites[0].Platform.Name) {
			continue
		}
		for _, s := range set.Suites {
			moved := *s
			moved.Platform = platform
			moved.Listed = true
			all = append(all, &moved)
		}
	}
	set.Suites = all
}

// OnMachine returns each suite once, as it best fits a machine with those os and osmajorrelease grains,
// and the names of the suites that are meant only for other platforms.
func (set *Set) OnMachine(system string, release int) (fitting []*Suite, others []string) {
	describes := func(p Platform) bool { return p.describes(system, release) }
	var names []string
	best := map[string]*Suite{}
	for _, s := range set.Suites {
		if !slices.Contains(names, s.Name) {
			names = append(names, s.Name)
		}
		if describes(s.Platform) {
			best[s.Name] = s
		} else if !s.OnlyListed && !slices.ContainsFunc(s.Excluded, describes) {
			best[s.Name] = cmp.Or(best[s.Name], s)
		}
	}
	for _, name := range names {
		if best[name] == nil {
			others = append(others, name)
		} else {
			fitting = append(fitting, best[name])
		}
	}
	return fitting, others
}

func matchesAny(globs []string, names ...string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return pyre.Glob(glob, name) })
	})
}

func exists(elements ...string) bool {
	_, err := os.Stat(filepath.Join(elements...))
	return err == nil
}
