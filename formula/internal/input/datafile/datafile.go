// Package datafile reads the templated YAML files of the stack and saltclass pillars.
// They are not SLS files: Jinja runs with its own defaults, and imports come from one folder.
package datafile

import (
	"errors"
	"os"
	"strings"

	"formula/formula/internal/input/config"
	"formula/formula/internal/input/fileserver"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
)

// Folder renders templates that import from one folder.
type Folder struct {
	env       *states.Env
	variables *value.Dict
}

// Open gives the folder's templates those variables, beside minion_id, __grains__, __opts__ and __salt__.
func Open(env *states.Env, folder string, variables *value.Dict) (*Folder, error) {
	files, err := fileserver.New(config.Roots(folder), nil)
	if err != nil {
		return nil, err
	}
	own := *env
	own.Files = files
	own.Opts = env.Opts.Copy()
	own.Opts.Update(value.NewDict(
		"allow_undefined", true, "jinja_env", nil, "jinja_trim_blocks", false, "jinja_lstrip_blocks", false))
	all := value.NewDict(
		"minion_id", env.Opts.Get("id"), "__grains__", env.Grains, "__opts__", env.Opts, "__salt__", states.SaltFunctions{})
	all.Update(variables)
	return &Folder{env: &own, variables: all}, nil
}

// Text renders a file, with more variables. Like Jinja itself, it drops the final newline.
func (f *Folder) Text(path string, more *value.Dict) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	source, err := diag.Text(path, content)
	if err != nil {
		return "", err
	}
	variables := f.variables.Copy()
	variables.Update(more)
	document := states.Document{Content: []byte(source), Path: path, Saltenv: "base", Context: variables}
	text, err := f.env.Renderer.Text(f.env, "jinja", document)
	return strings.TrimSuffix(text, "\n"), err
}

// Mapping renders a file and reads it as YAML. An empty one gives an empty mapping.
func (f *Folder) Mapping(path string, more *value.Dict) (*value.Dict, error) {
	text, err := f.Text(path, more)
	if err != nil {
		return nil, err
	}
	options := yaml.LoadOptions{File: path, Unordered: true}
	if f.env.Run.TraceOrigins {
		options.Origin = func(line int) diag.Position { return diag.Position{File: path, Line: line} }
	}
	data, err := yaml.Load(text, options)
	if fault, ok := errors.AsType[*diag.Error](err); ok {
		fault.Source = "" // it is rendered text, which may hold a secret
	}
	if err != nil || data == nil {
		return value.NewDict(), err
	}
	mapping, ok := data.(*value.Dict)
	if !ok {
		return nil, diag.Errorf(diag.Position{File: path}, "expected a mapping, and found a %s", value.TypeName(data))
	}
	return mapping, nil
}

// IsFile says whether a path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
