package jinja

import (
	"slices"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/value"
)

// Tracer follows renders, for tools that report on templates.
type Tracer interface {
	// Rendering is called as a render starts, with a way to ask which line it is at. The render calls done at its end.
	Rendering(at func() diag.Position) (done func())
	// Loaded is given what a template read from text, whose format is yaml or json.
	Loaded(format string, text *Output, data any)
}

// PastedMappings returns the lines that printed a mapping into the output as Python writes it, with no serializer.
func (o *Output) PastedMappings() []diag.Position { return o.pasted }

// notePasted remembers a print of v, and those of the macro whose output it is.
func (f *frame) notePasted(v any, nested *Output) {
	items, _ := value.AsItems(v)
	if isMapping(v) || slices.ContainsFunc(items, isMapping) {
		f.out.addPasted(f.position())
	} else if nested != nil {
		for _, at := range nested.pasted {
			f.out.addPasted(at)
		}
	}
}

func (o *Output) addPasted(at diag.Position) {
	if !slices.Contains(o.pasted, at) {
		o.pasted = append(o.pasted, at)
	}
}

func isMapping(v any) bool {
	_, ok := v.(*value.Dict)
	return ok
}

// maxAssigned bounds the set blocks whose lines are remembered, since a loop may make any number.
const maxAssigned = 256

// noteAssigned lets the text of the set block that just ended keep its source lines when it is printed.
func (r *render) noteAssigned() {
	if r.Tracer == nil || len(r.assigned) >= maxAssigned || !strings.Contains(r.captured.String(), "\n") {
		return
	}
	if r.assigned == nil {
		r.assigned = map[string]*Output{}
	}
	r.assigned[r.captured.String()] = r.captured
}
