package config

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
)

// Part is the part of a run that acts on a setting. A caller that takes a part over, as a calling Salt does,
// acts on its settings too, so formula does not refuse them.
type Part string

// The parts. The first four have the names of the protocol's services.
const (
	Files   Part = "files"   // serves salt:// files
	Pillar  Part = "pillar"  // compiles pillar
	Grains  Part = "grains"  // finds the ID and the grains
	Modules Part = "modules" // loads functions and states
	Process Part = "process" // starts the run: its user, folders and logs
	States  Part = "states"  // renders, compiles and applies states
	Output  Part = "output"  // prints results
	Nobody  Part = "nobody"  // Salt's daemon, its link to a master, and its caches: no result depends on them
)

// Trait says how a setting is treated. One with no Refused trait is honoured, unless its part is Nobody.
type Trait int

// The traits, which combine.
const (
	// Refused settings change Salt's results, and formula does not act on them: only the default is accepted.
	Refused Trait = 1 << iota
	// Sent settings go from a controller to its SSH hosts. The others stay, since they may hold secrets.
	Sent
	// FromMaster settings are a master's to decide, for a minion that calls formula.
	FromMaster
)

// Setting is one row of the table of settings.
type Setting struct {
	Name    string
	Default any // a scalar, a list, a mapping, roots, or unset
	Traits  Trait
}

// These spell a default in the table, so that the table costs nothing until it is read.
type (
	list    []any
	mapping struct{}
	roots   []string // folders of the base environment
	unset   struct{} // Salt's opts have no such key until it is configured
)

// defaultValue makes a fresh copy of the default. It is nil for a setting that has none.
func (s Setting) defaultValue() any {
	switch spelled := s.Default.(type) {
	case list:
		return value.NewList(slices.Clone(spelled)...)
	case mapping:
		return value.NewDict()
	case roots:
		return Roots(spelled...)
	case unset:
		return nil
	}
	return s.Default
}

// isChanged says whether opts give the setting something other than its default. All empty values are alike.
func (s Setting) isChanged(opts *value.Dict) bool {
	given, ok := opts.LookupText(s.Name)
	standard := s.defaultValue()
	return ok && (value.Truth(given) || value.Truth(standard)) && !value.Equal(given, standard)
}

// Names lists the settings that have a trait.
func Names(trait Trait) []string {
	var names []string
	for _, group := range table {
		for _, setting := range group.settings {
			if setting.Traits&trait != 0 {
				names = append(names, setting.Name)
			}
		}
	}
	return names
}

// ForHost returns the settings of a controller's opts that its SSH hosts are given.
func ForHost(opts *value.Dict) *value.Dict {
	sent := value.NewDict()
	for _, name := range Names(Sent) {
		if given, ok := opts.LookupText(name); ok {
			sent.Set(name, given)
		}
	}
	return sent
}

func defaults() *value.Dict {
	size := 0
	for _, group := range table {
		size += len(group.settings)
	}
	opts := value.WithCapacity(size)
	for _, group := range table {
		for _, setting := range group.settings {
			if _, isUnset := setting.Default.(unset); !isUnset {
				opts.Set(setting.Name, setting.defaultValue())
			}
		}
	}
	return opts
}

// refuseUnsupported names every refused setting that is set, but for those of the parts that a caller has taken over.
func refuseUnsupported(settings *value.Dict, takenOver []Part) error {
	var names []string
	for _, group := range table {
		for _, setting := range group.settings {
			if setting.Name == "providers" && settings.Flag("with_salt") {
				continue // Salt runs those modules
			}
			if setting.Traits&Refused != 0 && !slices.Contains(takenOver, group.part) && setting.isChanged(settings) {
				names = append(names, setting.Name)
			}
		}
	}
	const wayOn = "or name another configuration folder with -c"
	switch len(names) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("the setting '%s' is not supported; remove it, %s", names[0], wayOn)
	}
	return fmt.Errorf("the settings '%s' are not supported; remove them, %s", strings.Join(names, "', '"), wayOn)
}
