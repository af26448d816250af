// Package lookup holds what the functions that read grains, pillar and options have in common.
package lookup

import (
	"errors"
	"fmt"

	"formula/jinja/bind"
	"formula/jinja/merge"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/match"
)

// Or is the argument if it was given, even as None, and otherwise fallback.
func Or(argument bind.Optional, fallback any) any {
	if argument.Given {
		return argument.Value
	}
	return fallback
}

// Find follows a path into data. It aborts on a path that is undefined or None, which is a fault of the template.
func Find(data, path any, delimiter string) (any, bool) {
	if err := value.Defined(path); err != nil {
		value.Abort(err)
	}
	if path == nil {
		value.Abort(errors.New("the key to look up is None"))
	}
	return merge.TraverseKey(data, path, delimiter)
}

// Get is Find with a fallback.
func Get(data, path any, delimiter string, fallback any) any {
	if found, ok := Find(data, path, delimiter); ok {
		return found
	}
	return fallback
}

// Several looks up each path, with the default and delimiter that keywords give.
func Several(data *value.Dict, paths []any, keywords *value.Dict) *value.Dict {
	fallback, ok := keywords.LookupText("default")
	if !ok {
		fallback = ""
	}
	found := value.NewDict()
	for _, path := range paths {
		found.Set(path, Get(data, path, keywords.Text("delimiter"), fallback))
	}
	return found
}

// Plain is Python's dict(d).
func Plain(d *value.Dict) *value.Dict {
	copied := d.Copy()
	copied.Ordered = false
	return copied
}

// Dict returns v, which must be a dict. Unlike the binder, it does not take None or "" for an empty one.
func Dict(name string, v any) *value.Dict {
	dict, ok := v.(*value.Dict)
	if err := value.Defined(v); err != nil {
		value.Abort(err)
	} else if !ok {
		value.Abort(fmt.Errorf("%s must be a dict, not %s", name, value.TypeName(v)))
	}
	return dict
}

// Subject is this host, for matching.
func Subject(env *states.Env) match.Subject {
	return match.Subject{
		ID: env.Opts.Text("id"), Grains: env.Grains, Pillar: env.Pillar,
		Nodegroups: env.Opts.Child("nodegroups"), Log: env.Log,
	}
}

// Choice is the last arguments of grains.filter_by and pillar.filter_by.
type Choice struct {
	Merge   *value.Dict
	Default bind.Optional
	Base    any
}

// From picks the first entry of table whose key, a glob, matches the value at path in data.
// As in Salt, Merge changes that entry itself unless there is a Base.
func (c Choice) From(table any, data *value.Dict, path any) any {
	entries := Dict("the lookup table of filter_by", table)
	chosen := firstMatch(entries, Get(data, path, ":", value.NewList()))
	if chosen == nil {
		chosen, _ = entries.Lookup(Or(c.Default, "default"))
	}
	if base, ok := entries.Lookup(c.Base); ok && value.Truth(c.Base) {
		if defaults, ok := base.(*value.Dict); ok && chosen != nil {
			defaults = defaults.DeepCopy()
			merge.Update(defaults, Dict("an entry that is merged over filter_by's base", chosen), false)
			chosen = defaults
		} else if chosen == nil {
			chosen = base
		}
	}
	return Overlay(chosen, c.Merge, false)
}

// Overlay merges a copy of over into the chosen entry of a table.
func Overlay(chosen any, over *value.Dict, mergeLists bool) any {
	if over.Len() == 0 {
		return chosen
	}
	if chosen == nil {
		return over
	}
	merge.Update(Dict("an entry that filter_by merges into", chosen), over.DeepCopy(), mergeLists)
	return chosen
}

func firstMatch(entries *value.Dict, wanted any) any {
	candidates := []any{wanted}
	if list, ok := wanted.(*value.List); ok {
		candidates = list.Items
	}
	for _, candidate := range candidates {
		text := value.Str(candidate)
		for key, entry := range entries.All() {
			if !pyre.Glob(value.Str(key), text) {
				continue
			}
			if entry != nil {
				return entry
			}
			break
		}
	}
	return nil
}
