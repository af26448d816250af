package pkg

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states/internal/shared/source"
)

// Options are the keywords that the package states and functions share.
type Options struct {
	Refresh           *bool
	Fromrepo          string
	SkipVerify        bool
	Debconf           string
	Pkgs              any
	Sources           any
	Reinstall         bool
	Downloadonly      bool
	IgnoreEpoch       *bool
	Version           string
	Normalize         bool `default:"true"`
	Repo              string
	CacheValidTime    int
	InstallRecommends bind.Optional
	OnlyUpgrade       bool
	ForceYes          bool
	ForceConfNew      bool
	AllowDowngrades   bool
	DistUpgrade       *bool
	DownloadOnly      bool // an upgrade takes either spelling
	Minimal           bool
	Obsoletes         bool `default:"true"`
	Failhard          bool
	UpdateHolds       bool
	Enablerepo        []string
	Disablerepo       []string
	Disableexcludes   string
	Branch            string
	Setopt            any
	Env               any
	Saltenv           string
	DiffAttr          bind.Unsupported
	AdvisoryIds       bind.Unsupported
	Extra             *value.Dict `arg:",extra"`
}

func (o *Options) refreshOr(fallback bool) bool { return *cmp.Or(o.Refresh, &fallback) }

// target is a package that a call names.
type target struct {
	name    string
	version string // "" for any
	source  string // where its file is, if it comes from no repository
}

func (t target) String() string {
	if t.version == "" || t.source != "" {
		return t.name
	}
	if strings.ContainsAny(t.version[:1], "<>=!") {
		return t.name + t.version
	}
	return t.name + "=" + t.version
}

func namesOf(targets []target) []string {
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.name
	}
	return names
}

func listed(names []string) string       { return strings.Join(names, ", ") }
func listedSorted(names []string) string { return listed(slices.Sorted(slices.Values(names))) }

func textsOf(targets []target) []string {
	texts := make([]string, len(targets))
	for i, t := range targets {
		texts[i] = t.String()
	}
	return texts
}

// noPackages says whether pkgs is an empty list, which is not the same as leaving it out.
func (o *Options) noPackages() bool {
	items, isList := value.AsItems(o.Pkgs)
	return isList && len(items) == 0
}

// targets reads pkgs, sources, or else the names given with the version option.
func (s *session) targets(names ...string) (targets []target, err error) {
	o := s.options
	switch {
	case value.Truth(o.Pkgs) && value.Truth(o.Sources):
		return nil, errors.New(`Only one of "pkgs" and "sources" is permitted.`)
	case value.Truth(o.Pkgs):
		targets, err = readTargets("pkgs", o.Pkgs)
	case value.Truth(o.Sources):
		targets, err = readTargets("sources", o.Sources)
	default:
		for _, name := range names {
			if name != "" {
				targets = append(targets, target{name: name, version: o.Version})
			}
		}
	}
	if s.options.Normalize {
		for i := range targets {
			targets[i].name = s.normalize(targets[i].name)
		}
	}
	if err != nil {
		return nil, err
	}
	return withoutRepeats(targets)
}

// readTargets reads the argument "pkgs" or "sources": a list of names, each alone or with its version or its file.
func readTargets(argument string, given any) (targets []target, err error) {
	if text, ok := value.AsText(given); ok {
		given, err = yaml.Load(text, yaml.LoadOptions{File: argument})
		if err != nil {
			return nil, err
		}
	}
	items, isList := value.AsItems(given)
	if !isList {
		const fault = "Invalidly formatted '%s' parameter: it must be a list, not %s."
		return nil, fmt.Errorf(fault, argument, value.TypeName(given))
	}
	for i, item := range items {
		name, detail := readItem(item)
		t := target{name: name, version: detail}
		if argument == "sources" {
			t = target{name: name, source: detail}
		}
		if t.name == "" || argument == "sources" && t.source == "" {
			return nil, fmt.Errorf("Invalidly formatted '%s' parameter: item %d is not a package.", argument, i+1)
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// readItem gives no name for an item that is neither a name nor a mapping of one.
func readItem(item any) (name, detail string) {
	switch item := item.(type) {
	case string, int, float64:
		return value.Str(item), ""
	case *value.Dict:
		if item.Len() != 1 {
			return "", ""
		}
		key := item.Keys()[0]
		if given, _ := item.Lookup(key); given != nil {
			detail = value.Str(given)
		}
		return value.Str(key), detail
	}
	return "", ""
}

func withoutRepeats(targets []target) ([]target, error) {
	var unique []target
	seen := map[string]target{}
	for _, t := range targets {
		earlier, repeated := seen[t.name]
		switch {
		case !repeated:
			seen[t.name] = t
			unique = append(unique, t)
		case earlier != t:
			const fault = "The package '%s' is listed twice, at different versions. Give each its own state."
			return nil, fmt.Errorf(fault, t.name)
		}
	}
	return unique, nil
}

// fetched returns what a target's file holds, with the path of a local copy as its source.
func (s *session) fetched(t target) (target, error) {
	if !strings.Contains(t.source, "://") && !filepath.IsAbs(t.source) {
		const fault = "Path %s for package %s is either not absolute or an invalid protocol"
		return t, fmt.Errorf(fault, t.source, t.name)
	}
	cached, err := s.env.Call("cp.cache_file", value.Positional(t.source, cmp.Or(s.options.Saltenv, s.env.Saltenv)))
	if !value.Truth(cached) || err != nil {
		return t, fmt.Errorf("Unable to cache %s: %w", source.Redact(t.source), cmp.Or(err, fs.ErrNotExist))
	}
	path := value.Str(cached)
	file, err := s.describe(path)
	file.source = path
	return file, err
}
