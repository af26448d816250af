// Package compiletest gives tests and benchmarks an environment whose SLS files are plain YAML held in memory.
package compiletest

import (
	"io/fs"
	"log/slog"
	"maps"
	"path"
	"slices"
	"testing"

	"formula/formula/internal/engine/compile"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
	"formula/states/host"
)

// Files maps paths below the file root to their content.
type Files map[string]string

// Env serves files as the saltenv base, and finds states in the registry.
func Env(tb testing.TB, files Files) *states.Env {
	return &states.Env{
		Context: tb.Context(), Host: host.New(nil), Log: slog.New(slog.DiscardHandler), Run: &states.Run{},
		Opts: value.NewDict(), Grains: value.NewDict(), Pillar: value.NewDict(),
		Files: server{files: files}, Renderer: renderer{}, Modules: registry{},
	}
}

// Chunks compiles one SLS fully.
func Chunks(env *states.Env, sls string) (*compile.Tree, []*compile.Chunk, error) {
	tree, err := compile.SLS(env, value.NewDict("base", value.NewList(sls)))
	if err != nil {
		return tree, nil, err
	}
	chunks, err := tree.Chunks()
	return tree, chunks, err
}

type server struct {
	states.FileServer
	files Files
}

func (server) Environments() []string { return []string{"base"} }

func (s server) Find(saltenv, name string) (states.File, error) {
	name = path.Clean(name)
	if _, ok := s.files[name]; !ok {
		return states.File{}, fs.ErrNotExist
	}
	return states.File{Saltenv: saltenv, Name: name, Path: name}, nil
}

func (s server) Read(file states.File) ([]byte, error) { return []byte(s.files[file.Name]), nil }

func (s server) List(saltenv, _ string) (all []states.File, _ error) {
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		all = append(all, states.File{Saltenv: saltenv, Name: name, Path: name})
	}
	return all, nil
}

type renderer struct{ states.Renderer }

func (renderer) Data(env *states.Env, _ string, document states.Document) (any, error) {
	options := yaml.LoadOptions{File: document.Path}
	if env.Run.TraceOrigins {
		options.Origin = func(line int) diag.Position { return diag.Position{File: document.Path, Line: line} }
	}
	return yaml.Load(string(document.Content), options)
}

type registry struct{ states.Modules }

func (registry) State(_ *states.Env, name string) (*states.State, error) {
	if state := states.RegisteredState(name); state != nil {
		return state, nil
	}
	return nil, &states.NotFoundError{Name: name, Known: states.RegisteredStateNames}
}
