package engine

import (
	"errors"
	"io/fs"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/problem"
	"formula/states"
)

// Rendered is what one state would make of its sources, whatever the host has now.
type Rendered struct {
	Chunk   *compile.Chunk
	Managed states.Managed
	// Files are the whole files that it would write.
	Files []states.Output
	// Parts are the templates of a state that writes no whole file, such as a script. Each Path is a salt:// URL.
	Parts []states.Output
	// Err is why some of them could not be made.
	Err error

	// WritesFiles says that the state is of a kind that gives Files, and no Parts.
	WritesFiles bool
	// IsForeign marks a state that is not built in. Its templates' variables are unknown, so their errors are left out.
	IsForeign bool
}

// Files renders the whole files of each state that writes any.
func (p *Plan) Files() []Rendered {
	p.GatherAccumulators()
	var all []Rendered
	for _, chunk := range p.Chunks {
		if state := states.RegisteredState(chunk.State()); state != nil && state.Outputs != nil {
			all = append(all, p.RenderState(chunk))
		}
	}
	return all
}

// Render renders every template of every state, in the plan's order.
func (p *Plan) Render() []Rendered {
	p.GatherAccumulators()
	all := make([]Rendered, len(p.Chunks))
	for i, chunk := range p.Chunks {
		all[i] = p.RenderState(chunk)
	}
	return all
}

// GatherAccumulators checks each file.accumulated, which changes nothing but the text that other states' templates see.
func (p *Plan) GatherAccumulators() {
	const name = "file.accumulated"
	state := states.RegisteredState(name)
	for _, chunk := range p.Chunks {
		if chunk.State() == name {
			_, _ = state.Check(chunk.Env(p.Env), chunk.Arguments(state)) // a run reports its errors
		}
	}
}

// RenderState renders one state's templates. Call GatherAccumulators first.
func (p *Plan) RenderState(chunk *compile.Chunk) Rendered {
	env := chunk.Env(p.Env)
	state := states.RegisteredState(chunk.State())
	r := Rendered{
		Chunk:       chunk,
		Managed:     p.Manages(chunk),
		WritesFiles: state != nil && state.Outputs != nil,
		IsForeign:   state == nil,
	}
	switch {
	case env.Context.Err() != nil:
	case r.WritesFiles:
		r.Files, r.Err = state.Outputs(env, chunk.Arguments(state))
		r.Err = blameSource(env, r.Managed.Sources, r.Err)
	case r.IsForeign:
		r.Parts, _ = renderParts(env, r.Managed.Sources)
	default:
		r.Parts, r.Err = renderParts(env, r.Managed.Sources)
	}
	return r
}

func renderParts(env *states.Env, sources []states.Source) (parts []states.Output, err error) {
	var failures []error
	for _, source := range sources {
		if source.Engine == "" || source.IsFolder {
			continue
		}
		document, found, err := ReadSource(env, source)
		if found {
			var text string
			text, err = env.Renderer.Text(env, source.Engine, document)
			if err == nil {
				parts = append(parts, states.Output{Path: "salt://" + document.Name, Content: []byte(text)})
			}
		}
		failures = append(failures, blameSource(env, []states.Source{source}, err))
	}
	return parts, errors.Join(failures...)
}

// ReadSource reads the first of a source's URLs that is in the file roots, with the variables of its template.
// It is no error to find none if one of the URLs is of another kind, since only the real host can try that.
func ReadSource(env *states.Env, source states.Source) (document states.Document, found bool, err error) {
	allServed := true
	for _, url := range source.URLs {
		saltenv, name, isServed := states.ParseSaltURL(url, env.Saltenv)
		if !isServed {
			allServed = false
			continue
		}
		document, err = states.ReadDocument(env.Files, saltenv, name)
		if !errors.Is(err, fs.ErrNotExist) {
			document.Context = source.Variables.DeepCopy()
			if !document.Context.Flag("source") {
				document.Context.Set("source", url)
			}
			return document, err == nil, err
		}
	}
	if !allServed {
		err = nil
	}
	return states.Document{}, false, err
}

// blameSource gives its kind to an error that only says that a state's one source is not in the file roots.
func blameSource(env *states.Env, sources []states.Source, err error) error {
	if !errors.Is(err, fs.ErrNotExist) || len(sources) == 0 || len(sources[0].URLs) != 1 {
		return err
	}
	problems := problem.Split(err)
	_, name, isServed := states.ParseSaltURL(sources[0].URLs[0], env.Saltenv)
	if !isServed || len(problems) > 1 || problems[0].At.File != "" {
		return err
	}
	problems[0].Kind = problem.MissingSource
	problems[0].Name = name
	return problems
}
