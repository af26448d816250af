// Package top reads top files, and says which SLS files they give this host.
package top

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/match"
)

// section is the part of a top file that is about one environment.
type section struct {
	saltenv string
	targets []target
}

// target is an expression, and what a host that matches it gets.
type target struct {
	expression string
	items      []any // SLS names, and options such as {match: grain}
	at         diag.Position
}

// read returns the sections of an environment's top file and of those that it includes. A missing file has none.
func read(env *states.Env, saltenv, name string) ([]section, error) {
	_, name, _ = states.ParseSaltURL(name, saltenv)
	file, err := env.Files.Find(saltenv, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	sections, includes, err := readFile(env, file)
	if err != nil {
		return nil, err
	}
	names, err := Expand(env.Files, saltenv, includes)
	if err != nil {
		return nil, err
	}
	for _, sls := range names {
		included, err := states.FindSLS(env.Files, saltenv, sls)
		if err != nil {
			return nil, diag.Errorf(diag.Position{File: file.Path}, "the included top file '%s' was not found", sls)
		}
		more, _, err := readFile(env, included)
		if err != nil {
			return nil, err
		}
		sections = append(sections, more...)
	}
	return sections, nil
}

func readFile(env *states.Env, file states.File) (sections []section, includes []string, err error) {
	content, err := env.Files.Read(file)
	if err != nil {
		return nil, nil, err
	}
	inEnvironment := *env
	inEnvironment.Saltenv = file.Saltenv
	document := states.Document{Content: content, Path: file.Path, Name: file.Name, Saltenv: file.Saltenv}
	data, err := env.Renderer.Data(&inEnvironment, "", document)
	if err != nil || !value.Truth(data) {
		return nil, nil, err
	}
	body, ok := data.(*value.Dict)
	if !ok {
		return nil, nil, diag.Errorf(diag.Position{File: file.Path},
			"a top file maps environments to targets, and this one is a %s", value.TypeName(data))
	}
	for saltenv, targets := range body.All() {
		if saltenv == "include" {
			includes = value.Strs(value.OneOrMany(targets))
			continue
		}
		parsed, err := parseSection(value.Str(saltenv), targets, file.Path)
		if err != nil {
			return nil, nil, err
		}
		sections = append(sections, parsed)
	}
	return sections, includes, nil
}

func parseSection(saltenv string, body any, path string) (section, error) {
	parsed := section{saltenv: saltenv}
	targets, ok := body.(*value.Dict)
	if !ok {
		return parsed, diag.Errorf(diag.Position{File: path},
			"the environment '%s' must map targets, such as '*', to lists of SLS names", saltenv)
	}
	for expression, items := range targets.All() {
		at := targets.Origin(expression)
		if at.File == "" {
			at.File = path
		}
		if _, isDict := items.(*value.Dict); isDict {
			return parsed, diag.Errorf(at, "the target '%s' must hold a list of SLS names", value.Str(expression))
		}
		parsed.targets = append(parsed.targets, target{value.Str(expression), value.OneOrMany(items), at})
	}
	return parsed, nil
}

// option returns the last value that the target's items give key.
func (t target) option(key string) (found any) {
	for _, item := range t.items {
		if options, ok := item.(*value.Dict); ok && options.Has(key) {
			found = options.Get(key)
		}
	}
	return found
}

func (t target) matches(env *states.Env) (bool, error) {
	kind := "compound"
	if named := t.option("match"); named != nil {
		kind = value.Str(named)
	}
	subject := match.Subject{
		ID:         env.Opts.Text("id"),
		Grains:     env.Grains,
		Pillar:     env.Pillar,
		Nodegroups: env.Opts.Child("nodegroups"),
	}
	matched, err := match.Target(subject, kind, t.expression)
	if err != nil {
		return false, &diag.Error{Position: t.at, Err: fmt.Errorf("the target '%s': %w", t.expression, err)}
	}
	return matched, nil
}

// combine gathers sections by environment. A target that comes again keeps its place, and join gives its items.
func combine(sections []section, join func(earlier, later target) target) []section {
	var combined []section
	places := map[[2]string]int{}
	for _, next := range sections {
		i := slices.IndexFunc(combined, func(s section) bool { return s.saltenv == next.saltenv })
		if i < 0 {
			i = len(combined)
			combined = append(combined, section{saltenv: next.saltenv})
		}
		into := &combined[i]
		for _, t := range next.targets {
			key := [2]string{next.saltenv, t.expression}
			if place, seen := places[key]; seen {
				into.targets[place] = join(into.targets[place], t)
			} else {
				places[key] = len(into.targets)
				into.targets = append(into.targets, t)
			}
		}
	}
	return combined
}

func keepLater(_, later target) target { return later }

// environments lists base, and then the others as configured.
func environments(env *states.Env) []string {
	others := slices.Clone(env.Files.Environments())
	others = slices.DeleteFunc(others, func(name string) bool { return name == "base" })
	return append([]string{"base"}, others...)
}

// Expand replaces each glob with the SLS names that it matches. One that matches nothing stays as it is.
func Expand(files states.FileServer, saltenv string, patterns []string) ([]string, error) {
	var names, available []string
	for _, pattern := range patterns {
		before := len(names)
		if strings.ContainsAny(pattern, "*?[") {
			if available == nil {
				var err error
				available, err = states.ListSLS(files, saltenv)
				if err != nil {
					return nil, err
				}
			}
			for _, name := range available {
				if pyre.Glob(pattern, name) {
					names = append(names, name)
				}
			}
		}
		if len(names) == before {
			names = append(names, pattern)
		}
	}
	return names, nil
}
