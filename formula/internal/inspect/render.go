package inspect

import (
	"errors"
	"slices"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/compile"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
)

// render runs every template of every state, one state at a time, so that the log knows whose reads are whose.
func (s *Survey) render() {
	accumulates := func(chunk *compile.Chunk) bool { return chunk.State() == "file.accumulated" }
	engine.Files(s.Env, slices.DeleteFunc(slices.Clone(s.Chunks), func(chunk *compile.Chunk) bool { return !accumulates(chunk) }))
	for _, chunk := range s.Chunks {
		s.readPillarArguments(chunk)
		s.Log.Outside = Origin(chunk, "contents_pillar")
		switch state := states.RegisteredState(chunk.State()); {
		case state != nil && state.Outputs != nil:
			s.Rendered = append(s.Rendered, engine.Files(s.Env, []*compile.Chunk{chunk})...)
		case state != nil:
			s.Rendered = append(s.Rendered, engine.Rendered{Chunk: chunk, Err: s.renderSources(chunk, engineOf(chunk, state))})
		default:
			_ = s.renderSources(chunk, chunk.Low.Text("template")) // only for its reads: its variables are a guess
		}
		s.Templates[chunk] = s.Log.TakeSources()
	}
}

// readPillarArguments reads what contents_pillar and its kin name, which a state takes whole.
func (s *Survey) readPillarArguments(chunk *compile.Chunk) {
	for _, argument := range chunk.Low.Unwatched().Names() {
		if !strings.HasSuffix(argument, "_pillar") {
			continue
		}
		s.Log.Outside = Origin(chunk, argument)
		for _, path := range value.Strs(value.OneOrMany(chunk.Low.Get(argument))) {
			if found, ok := merge.Traverse(s.Env.Pillar, path, chunk.Low.Text("contents_delimiter")); ok {
				readAll(found)
			}
		}
	}
}

func readAll(data any) {
	items, _ := value.AsItems(data)
	for _, item := range items {
		readAll(item)
	}
	dict, _ := data.(*value.Dict)
	for _, member := range dict.All() {
		readAll(member)
	}
}

func engineOf(chunk *compile.Chunk, state *states.State) string {
	for _, parameter := range state.Signature().Parameters {
		if parameter.Name == "template" && !chunk.Low.Has("template") {
			return parameter.Default
		}
	}
	return chunk.Low.Text("template")
}

// renderSources renders the templates of a state that writes no whole file, such as cmd.script or file.append.
func (s *Survey) renderSources(chunk *compile.Chunk, engine string) error {
	if engine != "jinja" {
		return nil
	}
	env := chunk.Env(s.Env)
	var faults []error
	for _, source := range Sources(chunk) {
		for _, url := range source.Candidates {
			saltenv, name, isServed := states.ParseSaltURL(url, env.Saltenv)
			if document, err := states.ReadDocument(env.Files, saltenv, name); isServed && err == nil {
				document.Context = variables(chunk, url)
				_, err = env.Renderer.Text(env, engine, document)
				faults = append(faults, err)
				break
			}
		}
	}
	return errors.Join(faults...)
}

func variables(chunk *compile.Chunk, url string) *value.Dict {
	all := value.NewDict("user", nil, "group", nil, "mode", nil, "attrs", nil)
	all.Update(chunk.Low)
	all.Set("source", url)
	all.Update(chunk.Low.Child("defaults"))
	all.Update(chunk.Low.Child("context"))
	return all.DeepCopy()
}

// Source is a file that a state needs, which is the first of its candidates that exists.
type Source struct {
	Argument   string
	Candidates []string
}

// Sources lists the files and folders that a state's arguments name.
func Sources(chunk *compile.Chunk) (sources []Source) {
	add := func(argument string, given any) {
		if candidates := value.Strs(value.OneOrMany(given)); len(candidates) > 0 {
			sources = append(sources, Source{argument, candidates})
		}
	}
	var alternatives []any
	for _, item := range value.OneOrMany(chunk.Low.Get("source")) {
		if withHash, ok := item.(*value.Dict); ok && withHash.Len() == 1 {
			item = withHash.Keys()[0]
		}
		alternatives = append(alternatives, item)
	}
	add("source", value.Tuple(alternatives))
	for _, item := range value.OneOrMany(chunk.Low.Get("sources")) {
		if named, ok := item.(*value.Dict); ok && named.Len() == 1 {
			item, _ = named.Lookup(named.Keys()[0])
		}
		add("sources", item)
	}
	if strings.HasPrefix(chunk.Name, "salt://") && len(alternatives) == 0 {
		add("name", strings.Fields(chunk.Name)[0]) // a script's arguments may follow it
	}
	return sources
}
