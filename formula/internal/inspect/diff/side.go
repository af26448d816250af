// Package diff compares what two runs would do, with nothing applied.
package diff

import (
	"io/fs"
	"slices"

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
	var side Side
	for _, rendered := range plan.Render() {
		chunk := rendered.Chunk
		at := plan.Tree.Position(chunk.ID)
		at.File = relocate(at.File)
		s := &state{
			id:        relocate(chunk.ID),
			name:      relocate(chunk.Name),
			module:    chunk.Module,
			function:  chunk.Function,
			sls:       chunk.SLS,
			at:        location.Of(at),
			arguments: secrets.Value(comparedArguments(chunk), relocate).(*value.Dict),
			hidden:    inspect.HidesContent(chunk),
		}
		for _, path := range rendered.Managed.Paths {
			if path.Use == states.Absent {
				s.removes = append(s.removes, relocate(path.Name))
			}
		}
		if rendered.Err != nil {
			s.fault = relocate(rendered.Err.Error())
		} else {
			s.addFiles(slices.Concat(rendered.Files, rendered.Parts, plainInputs(plan.Env, rendered)), relocate)
		}
		side = append(side, s)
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

func (s *state) addFiles(outputs []states.Output, relocate func(string) string) {
	for _, output := range outputs {
		s.files = append(s.files, &file{
			path:    relocate(output.Path),
			content: relocate(string(output.Content)),
			mode:    output.Mode,
			owner:   s,
		})
		s.hidden = s.hidden || output.Hidden
	}
}

// plainInputs are the salt:// files that a state reads and that are not among its rendered ones, such as a script
// that is no template. Without them, an edit to such a file would pass for no change.
func plainInputs(env *states.Env, rendered engine.Rendered) (inputs []states.Output) {
	if rendered.WritesFiles {
		return nil
	}
	for _, source := range rendered.Managed.Sources {
		document, found, _ := engine.ReadSource(rendered.Chunk.Env(env), source) // a folder is not found
		url := "salt://" + document.Name
		if found && !slices.ContainsFunc(rendered.Parts, func(part states.Output) bool { return part.Path == url }) {
			inputs = append(inputs, states.Output{Path: url, Content: document.Content})
		}
	}
	return inputs
}
