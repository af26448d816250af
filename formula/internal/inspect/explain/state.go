package explain

import (
	"path"
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/inspect"
	"formula/formula/internal/present/location"
	"formula/formula/internal/present/secrets"
	"formula/jinja/pyre"
	"formula/jinja/value"
)

// State is one call of a state function.
type State struct {
	ID       string `json:"id"`
	Function string `json:"function"`
	Name     string `json:"name"`
	SLS      string `json:"sls"`
	// Source is the salt:// file that the path asked about is made from.
	Source    string            `json:"source,omitempty"`
	Declared  *location.Place   `json:"declared"`
	Extended  []*location.Place `json:"extended"`
	Included  []Reason          `json:"included"`
	Arguments []Argument        `json:"arguments"`
	WaitsFor  []Link            `json:"waits_for"`
	Triggers  []Link            `json:"triggers"`
	NeededBy  []Link            `json:"needed_by"`
}

// Reason is one step from an SLS back to what asked for it. From is the SLS that includes it, or the top file's target.
type Reason struct {
	SLS  string          `json:"sls"`
	By   string          `json:"by"`
	From string          `json:"from,omitempty"`
	At   *location.Place `json:"at"`
}

// What may ask for an SLS.
const (
	byInclude    = "include"
	byTop        = "top"
	byCommand    = "command"
	byMasterTops = "master_tops"
)

// Argument is an argument's final value, and where that is written.
type Argument struct {
	Name  string          `json:"name"`
	Value Datum           `json:"value"`
	At    *location.Place `json:"at"`
}

// Link is a requisite between the state and another. Missing marks a target that names no state.
type Link struct {
	Requisite string          `json:"requisite"`
	Module    string          `json:"module"`
	ID        string          `json:"id"`
	At        *location.Place `json:"at"`
	Missing   bool            `json:"missing,omitempty"`
}

func (e *explainer) statesNamed(name string) []State {
	sources := map[*compile.Chunk]string{}
	for _, rendered := range e.Rendered {
		for _, managed := range rendered.Managed.Paths {
			if path.Clean(managed.Name) == path.Clean(name) {
				sources[rendered.Chunk] = ""
			}
		}
		for _, file := range rendered.Files {
			if path.Clean(file.Path) == path.Clean(name) {
				sources[rendered.Chunk] = file.Source
			}
		}
	}
	found := []State{}
	links := e.links()
	for _, chunk := range e.Chunks {
		source, writes := sources[chunk]
		if writes || chunk.ID == name || chunk.Name == name ||
			path.IsAbs(name) && path.Clean(chunk.Name) == path.Clean(name) {
			state := e.state(chunk)
			state.Source = e.Mask(source)
			links.fill(&state, chunk)
			found = append(found, state)
		}
	}
	return found
}

func (e *explainer) state(chunk *compile.Chunk) State {
	state := State{
		ID: e.Mask(chunk.ID), Function: e.Mask(chunk.State()), Name: e.Mask(chunk.Name), SLS: chunk.SLS,
		Declared: location.Of(e.Tree.Position(chunk.ID)),
		Extended: []*location.Place{}, Included: e.reasons(e.Tree.File(chunk.Saltenv, chunk.SLS)),
	}
	for _, extension := range e.Tree.Extensions {
		if extension.ID == chunk.ID {
			state.Extended = append(state.Extended, location.Of(extension.Position))
		}
	}
	hides := !e.ShowHidden && inspect.HidesContent(chunk)
	for key, given := range chunk.Low.All() {
		name := value.Str(key)
		at := location.Of(chunk.Low.Origin(key))
		if name == "state" || name == "fun" || strings.HasPrefix(name, "__") || name == "order" && at == nil ||
			isLink(name) {
			continue
		}
		if hides && e.mayHoldContent(chunk, name) {
			given = secrets.Placeholder
		}
		state.Arguments = append(state.Arguments, Argument{e.Mask(name), e.datum(given), at})
	}
	return state
}

// isLink says whether an argument is a requisite, which is shown with its targets instead.
func isLink(name string) bool {
	kind, _, _ := strings.Cut(name, "_")
	return compile.IsKeyword(name) && slices.Contains([]string{
		compile.Require, compile.Watch, compile.Prereq, compile.Prerequired, compile.OnFail, compile.OnChanges,
		compile.Listen,
	}, kind)
}

// mayHoldContent is true of the arguments that a file's text is made from, a template's variables among them.
func (e *explainer) mayHoldContent(chunk *compile.Chunk, name string) bool {
	if slices.Contains([]string{"contents", "content", "dataset", "context", "defaults", "text", "repl",
		"not_found_content", "value", "key_values", "sections"}, name) {
		return true
	}
	state, err := e.Env.Modules.State(e.Env, chunk.State())
	return name != "name" && !compile.IsKeyword(name) &&
		(err != nil || state.Signature == nil || !state.Signature().Has(name))
}

func (e *explainer) reasons(file *compile.File) []Reason {
	reasons := []Reason{}
	for ; file != nil && file.IncludedBy != nil; file = file.IncludedBy {
		reasons = append(reasons, Reason{
			file.SLS, byInclude, file.IncludedBy.SLS, location.Of(e.Item(file.IncludedAt, file.SLS)),
		})
	}
	if file == nil {
		return reasons
	}
	includes := len(reasons)
	for _, choice := range e.Log.Chosen {
		if pyre.Glob(choice.SLS, file.SLS) {
			reasons = append(reasons, Reason{
				file.SLS, byTop, e.Mask(choice.Target), location.Of(e.Item(choice.At, choice.SLS)),
			})
		}
	}
	switch {
	case len(reasons) > includes:
		return reasons
	case len(e.SLS) > 0:
		return append(reasons, Reason{SLS: file.SLS, By: byCommand})
	}
	return append(reasons, Reason{SLS: file.SLS, By: byMasterTops})
}
