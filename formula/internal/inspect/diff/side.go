// Package diff compares what two runs would do, with nothing applied.
package diff

import (
	"errors"
	"io/fs"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/compile"
	"formula/formula/internal/inspect"
	"formula/formula/internal/present/location"
	"formula/formula/internal/present/secrets"
	"formula/jinja/value"
	"formula/states"
)

// Side is one run's states, in their order.
type Side []*state

type state struct {
	id, name, module, function, sls string
	at                              *location.Place
	arguments                       *value.Dict
	files                           []*file
	removes                         []string // the paths that it wants absent
	fault                           string   // why its files could not be made
	hidden                          bool     // show_changes is off
}

type file struct {
	path, content string
	mode          fs.FileMode
	owner         *state
}

// Capture renders the files of compiled states. Every text goes through relocate,
// which turns the paths of a temporary checkout into those that they stand for.
func Capture(plan *engine.Plan, relocate func(string) string) Side {
	env, tree, chunks := plan.Env, plan.Tree, plan.Chunks
	side := make(Side, len(chunks))
	for i, chunk := range chunks {
		at := tree.Position(chunk.ID)
		at.File = relocate(at.File)
		side[i] = &state{
			id: relocate(chunk.ID), name: relocate(chunk.Name), module: chunk.Module, function: chunk.Function, sls: chunk.SLS,
			at:        location.Of(at),
			arguments: secrets.Value(comparedArguments(chunk), relocate).(*value.Dict),
			hidden:    inspect.HidesContent(chunk),
		}
	}
	for _, rendered := range append(engine.Files(env, chunks), servedInputs(env, chunks)...) {
		side[rendered.Chunk.Index].addFiles(rendered, relocate)
	}
	return side
}

// comparedArguments leaves out order, whose numbers shift with every state added. Compare looks at the sequence itself.
func comparedArguments(chunk *compile.Chunk) *value.Dict {
	arguments := chunk.Low.Copy()
	for _, key := range []string{"state", "order", "__id__"} {
		arguments.Delete(key)
	}
	return arguments
}

func (s *state) addFiles(rendered engine.Rendered, relocate func(string) string) {
	if rendered.Err != nil {
		s.fault = relocate(rendered.Err.Error())
		return
	}
	for _, output := range rendered.Files {
		s.files = append(s.files, &file{relocate(output.Path), relocate(string(output.Content)), output.Mode, s})
		s.hidden = s.hidden || output.Hidden
	}
}

// servedInputs are the salt:// files of states that write no whole file, such as the script of a cmd.script.
// Without them, an edit to such a file would pass for no change.
func servedInputs(env *states.Env, chunks []*compile.Chunk) []engine.Rendered {
	var all []engine.Rendered
	for _, chunk := range chunks {
		if known := states.RegisteredState(chunk.State()); known != nil && known.Outputs != nil {
			continue
		}
		for _, key := range []string{"name", "source", "sources", "key_url"} {
			for _, url := range value.Strs(value.OneOrMany(chunk.Low.Get(key))) {
				if strings.HasPrefix(url, "salt://") {
					files, err := servedInput(chunk.Env(env), chunk.Low, url)
					all = append(all, engine.Rendered{Chunk: chunk, Files: files, Err: err})
				}
			}
		}
	}
	return all
}

func servedInput(env *states.Env, low *value.Dict, url string) ([]states.Output, error) {
	saltenv, name, _ := states.ParseSaltURL(url, env.Saltenv)
	document, err := states.ReadDocument(env.Files, saltenv, name)
	if errors.Is(err, fs.ErrNotExist) { // a folder, or one of several choices
		return nil, nil
	}
	content := string(document.Content)
	if engine := low.Text("template"); err == nil && engine != "" {
		document.Context = low.Copy()
		document.Context.Update(low.Child("defaults"))
		document.Context.Update(low.Child("context"))
		content, err = env.Renderer.Text(env, engine, document)
	}
	return []states.Output{{Path: url, Content: []byte(content)}}, err
}
