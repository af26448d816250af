package ini

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// target is the argument that names the file of a state.
type target struct {
	Name string `arg:",required"`
}

type optionsState struct {
	target
	Sections *value.Dict
	syntax
}

type optionsPresentState struct {
	optionsState
	Strict   bool
	NoSpaces bool
}

type sectionsState struct {
	target
	Sections any
	syntax
}

func init() {
	states.Register(states.Spec[optionsPresentState]{
		Name:    "ini.options_present",
		Doc:     "Sets options in an INI file.",
		Check:   checkOptionsPresent,
		Lacks:   lacksEncoding,
		Manages: manages[*optionsPresentState],
	})
	states.Register(states.Spec[optionsState]{
		Name:    "ini.options_absent",
		Doc:     "Removes options from an INI file.",
		Check:   checkOptionsAbsent,
		Lacks:   lacksEncoding,
		Manages: manages[*optionsState],
	})
	states.Register(states.Spec[sectionsState]{
		Name:    "ini.sections_present",
		Doc:     "Adds empty sections to an INI file.",
		Check:   checkSectionsPresent,
		Lacks:   lacksEncoding,
		Manages: manages[*sectionsState],
	})
	states.Register(states.Spec[sectionsState]{
		Name:    "ini.sections_absent",
		Doc:     "Removes sections from an INI file.",
		Check:   checkSectionsAbsent,
		Lacks:   lacksEncoding,
		Manages: manages[*sectionsState],
	})
}

func (t target) path() string { return t.Name }

func manages[A interface{ path() string }](_ *states.Env, args A) states.Managed {
	return states.ManagesPath(args.path(), states.EditedFile)
}

// review is an edit under way: its changes, and the comment of test mode.
type review struct {
	*file
	changes    *value.Dict
	prediction strings.Builder
}

func (s syntax) review(env *states.Env, path string) (*review, error) {
	f, err := s.open(env, path)
	return &review{file: f, changes: value.NewDict()}, err
}

func (r *review) say(format string, args ...any) { fmt.Fprintf(&r.prediction, format+".\n", args...) }

func describe(section, key string) string {
	if section == "" {
		return key
	}
	return key + " in section " + section
}

// record adds a change to those of a section, or of the top level.
func (r *review) record(section, key string, change any) {
	changes := r.changes
	if section != "" {
		if changes.Child(section) == nil {
			changes.Set(section, value.NewDict())
		}
		changes = changes.Child(section)
	}
	changes.Set(key, change)
}

func (r *review) plan(env *states.Env) states.Plan {
	prediction := cmp.Or(r.prediction.String(), "No changes detected.")
	if r.changes.Len() == 0 && env.Test {
		return states.Settled("%s", prediction)
	} else if r.changes.Len() == 0 {
		return states.Settled("No anomaly detected")
	}
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		if err := r.save(w); err != nil {
			return states.Result{}, err
		}
		return states.Changed(r.changes, "Changes take effect"), nil
	})
}

func checkOptionsPresent(env *states.Env, a *optionsPresentState) (states.Plan, error) {
	r, err := a.review(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	r.noSpaces = a.NoSpaces
	r.changes, err = r.update(a.Sections, func(section, key string, changed bool) {
		if changed {
			r.say("Changed key %s", describe(section, key))
		} else {
			r.say("Unchanged key %s", describe(section, key))
		}
	})
	if err != nil {
		return states.Plan{}, err
	}
	if a.Strict && a.Sections.Len() > 0 {
		r.keepOnly("", a.Sections, "Removed")
		for name, body := range a.Sections.All() {
			if options, isSection := body.(*value.Dict); isSection {
				r.keepOnly(value.Str(name), options, "Deleted")
			}
		}
	}
	return r.plan(env), nil
}

func (r *review) keepOnly(section string, wanted *value.Dict, verb string) {
	names := wanted.Names()
	for _, key := range r.options(section).Names() {
		if !slices.Contains(names, key) {
			r.record(section, key, transition(r.remove(section, key), nil))
			r.say("%s key %s", verb, describe(section, key))
		}
	}
}

func checkOptionsAbsent(env *states.Env, a *optionsState) (states.Plan, error) {
	r, err := a.review(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	for name, listed := range a.Sections.All() {
		section := value.Str(name)
		keys := namesIn(listed)
		if name == nil {
			section = ""
		} else if !r.has(section) && r.options("").Has(section) {
			keys = []string{section}
			section = ""
		}
		for _, key := range keys {
			if before := r.remove(section, key); before != nil {
				r.record(section, key, before)
				r.say("Deleted key %s", describe(section, key))
			} else {
				r.say("Key %s does not exist", describe(section, key))
			}
		}
	}
	return r.plan(env), nil
}

func namesIn(listed any) []string {
	if dict, ok := listed.(*value.Dict); ok {
		return dict.Names()
	}
	return value.Strs(value.OneOrMany(listed))
}

func checkSectionsPresent(env *states.Env, a *sectionsState) (states.Plan, error) {
	r, err := a.review(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	for _, name := range namesIn(a.Sections) {
		if r.has(name) {
			r.say("Section unchanged %s", name)
			continue
		}
		if err := r.addSection(name); err != nil {
			return states.Plan{}, err
		}
		r.changes.Set(name, transition(nil, value.NewDict()))
		r.say("Created new section %s", name)
	}
	return r.plan(env), nil
}

func checkSectionsAbsent(env *states.Env, a *sectionsState) (states.Plan, error) {
	r, err := a.review(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	for _, name := range namesIn(a.Sections) {
		if name == "" || !r.has(name) {
			r.say("Section %s does not exist", name)
			continue
		}
		r.changes.Set(name, r.options(name))
		r.removeSection(name)
		r.say("Deleted section %s", name)
	}
	return r.plan(env), nil
}
