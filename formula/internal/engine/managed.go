package engine

import (
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/jinja/value"
	"formula/states"
)

// Manages returns what a state declares about itself.
// For one that cannot say, such as a state in Python, it gives the sources that Salt's usual arguments name.
func (p *Plan) Manages(chunk *compile.Chunk) states.Managed {
	state := states.RegisteredState(chunk.State())
	if state != nil && state.Manages != nil {
		if managed, err := state.Manages(chunk.Env(p.Env), chunk.Arguments(state)); err == nil {
			return managed
		}
	}
	return states.Managed{Sources: usualSources(chunk.Low, templateEngine(chunk, state))}
}

// templateEngine is a chunk's template argument, or else the default of its state, which may be nil.
func templateEngine(chunk *compile.Chunk, state *states.State) string {
	if state != nil && !chunk.Low.Has("template") {
		for _, parameter := range state.Signature().Parameters {
			if parameter.Name == "template" {
				return parameter.Default
			}
		}
	}
	if !chunk.Low.Flag("template") {
		return ""
	}
	return chunk.Low.Text("template")
}

func usualSources(low *value.Dict, engine string) []states.Source {
	var sources []states.Source
	add := func(engine string, urls ...string) {
		if len(urls) == 0 {
			return
		}
		source := states.Source{URLs: urls, Engine: engine}
		if engine != "" {
			source.Variables = usualVariables(low)
		}
		sources = append(sources, source)
	}

	var alternatives []string
	for _, item := range value.OneOrMany(low.Get("source")) {
		if withHash, ok := item.(*value.Dict); ok && withHash.Len() == 1 {
			item = withHash.Keys()[0]
		}
		alternatives = append(alternatives, value.Str(item))
	}
	if name := low.Text("name"); alternatives == nil && strings.HasPrefix(name, "salt://") {
		alternatives = strings.Fields(name)[:1] // a script's arguments may follow it
	}
	add(engine, alternatives...)

	for _, item := range value.OneOrMany(low.Get("sources")) {
		if named, ok := item.(*value.Dict); ok && named.Len() == 1 {
			item, _ = named.Lookup(named.Keys()[0])
		}
		add(engine, value.Strs(value.OneOrMany(item))...)
	}
	for _, argument := range []string{"source_hash", "key_url", "requirements"} {
		if url := low.Text(argument); strings.HasPrefix(url, "salt://") {
			add("", url)
		}
	}
	return sources
}

func usualVariables(low *value.Dict) *value.Dict {
	variables := value.NewDict("user", nil, "group", nil, "mode", nil, "attrs", nil)
	variables.Update(low)
	variables.Delete("source") // ReadSource gives the one that exists
	variables.Update(low.Child("defaults"))
	variables.Update(low.Child("context"))
	return variables
}
