// Package config reads Salt's configuration files into the opts that a run sees.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

// ReadMapping reads a YAML file that holds a mapping, or nothing.
func ReadMapping(path string) (*value.Dict, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := diag.Text(path, content)
	if err != nil {
		return nil, err
	}
	data, err := yaml.Load(text, yaml.LoadOptions{File: path})
	if err != nil || data == nil {
		return value.NewDict(), err
	}
	mapping, ok := data.(*value.Dict)
	if !ok {
		return nil, diag.Errorf(diag.Position{File: path, Line: 1}, "expected a mapping of keys to values, and found a %s", value.TypeName(data))
	}
	return mapping, nil
}

// Read returns the settings of a file such as /etc/salt/minion, of minion.d/*.conf beside it,
// and of the files that they include. A missing file holds no settings.
func Read(path string) (*value.Dict, error) {
	settings, err := ReadMapping(path)
	if errors.Is(err, fs.ErrNotExist) {
		settings, err = value.NewDict(), nil
	}
	if err != nil {
		return nil, err
	}
	dropIns, ok := settings.LookupText("default_include")
	if !ok {
		dropIns = filepath.Base(path) + ".d/*.conf"
	}
	for _, patterns := range []any{dropIns, settings.Get("include")} {
		included, err := readIncluded(patterns, []string{path})
		if err != nil {
			return nil, err
		}
		settings.Update(included)
	}
	return settings, nil
}

// readIncluded merges the files that the last file of chain includes.
func readIncluded(patterns any, chain []string) (*value.Dict, error) {
	from := chain[len(chain)-1]
	merged := value.NewDict()
	for _, pattern := range value.Strs(value.OneOrMany(patterns)) {
		if pattern = ExpandHome(pattern); !filepath.IsAbs(pattern) {
			pattern = filepath.Join(filepath.Dir(from), pattern)
		}
		for _, path := range glob(pattern) {
			if slices.Contains(chain, path) {
				return nil, fmt.Errorf("%s: includes %s, which includes it", from, path)
			}
			settings, err := ReadMapping(path)
			if err != nil {
				return nil, err
			}
			nested, err := readIncluded(settings.Get("include"), append(chain, path))
			if err != nil {
				return nil, err
			}
			settings.Update(nested)
			merge.Update(merged, settings, true)
		}
	}
	return merged, nil
}

// glob is the shell's: a star does not match a leading dot.
func glob(pattern string) []string {
	paths, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
	if strings.HasPrefix(filepath.Base(pattern), ".") {
		return paths
	}
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") })
}

// ExpandHome replaces a leading ~/ with the home folder.
func ExpandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

// Saltfile returns the flags that a Saltfile gives one program, by their names in the configuration.
// With no path, it looks at $SALT_SALTFILE, in the working directory and in ~/.salt.
func Saltfile(path, program string) (*value.Dict, error) {
	candidates := []string{path}
	if path == "" {
		candidates = []string{os.Getenv("SALT_SALTFILE"), "Saltfile", ExpandHome("~/.salt/Saltfile")}
	}
	for _, candidate := range candidates {
		sections, err := ReadMapping(candidate)
		if path != "" || !errors.Is(err, fs.ErrNotExist) {
			return sections.Child(program), err
		}
	}
	return nil, nil
}
