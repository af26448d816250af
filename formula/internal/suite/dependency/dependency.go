// Package dependency finds the formulas that another one needs, and clones them only when a run reaches for them.
package dependency

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"formula/formula/internal/input/config"
	"formula/jinja/diag"
	"formula/jinja/value"
)

// Dependency is a formula that another one names.
type Dependency struct {
	Name   string
	Source string // a git URL, if one is given
	Branch string // or a tag or a commit
	At     diag.Position
}

// Declared returns the dependencies that a checkout's metadata.yml and FORMULA name.
func Declared(dir string) ([]Dependency, error) {
	var all []Dependency
	for _, manifest := range []string{"metadata.yml", "FORMULA"} {
		file := filepath.Join(dir, manifest)
		fields, err := config.ReadMapping(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		all = append(all, Parse(fields.Get("dependencies"), diag.Position{File: file})...)
	}
	return all, nil
}

// Parse reads a list of names or of mappings, or names with commas between them.
func Parse(declared any, at diag.Position) []Dependency {
	var all []Dependency
	for _, item := range value.OneOrMany(declared) {
		fields, isMapping := item.(*value.Dict)
		if !isMapping {
			for _, name := range strings.Fields(strings.ReplaceAll(value.Str(item), ",", " ")) {
				all = append(all, Dependency{Name: bareName(name), At: at})
			}
			continue
		}
		d := Dependency{Name: fields.Text("name"), At: cmp.Or(fields.Origin("name"), at)}
		if cmp.Or(fields.Text("repo"), "git") == "git" {
			d.Source = fields.Text("source")
		}
		if fields.Flag("branch") {
			d.Branch = value.Str(fields.Get("branch"))
		}
		d.Name = cmp.Or(d.Name, bareName(d.repository()))
		if d.Name != "" {
			all = append(all, d)
		}
	}
	return all
}

// repository is the folder that git would clone the source into.
func (d Dependency) repository() string {
	if d.Source == "" {
		return ""
	}
	return strings.TrimSuffix(path.Base(d.Source), ".git")
}

// checkoutNames are what a checkout of the dependency may be called.
// NAME-formula and salt-formula-NAME are different formulas, so a source that is one rules the other out.
func (d Dependency) checkoutNames() []string {
	repository := d.repository()
	names := []string{repository}
	if !strings.HasPrefix(repository, "salt-formula") {
		names = append(names, d.Name+"-formula")
	}
	if !strings.HasSuffix(repository, "-formula") {
		names = append(names, "salt-formula-"+d.Name, "salt-formulas-"+d.Name)
	}
	return append(names, d.Name)
}

func bareName(repository string) string {
	return strings.TrimSuffix(strings.TrimPrefix(repository, "salt-formula-"), "-formula")
}

// provides says whether the dependency is the one to hold a top-level folder or SLS.
func (d Dependency) provides(name string) bool {
	return name == d.Name || name == strings.ReplaceAll(d.Name, "-", "_") ||
		d.Source != "" && name == bareName(d.repository())
}
