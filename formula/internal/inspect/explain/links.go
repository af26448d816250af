package explain

import (
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/present/location"
	"formula/jinja/diag"
)

// edge is a requisite: the later state waits for the earlier ones.
type edge struct {
	compile.Requisite
	earlier, later *compile.Target
}

type links struct {
	*explainer
	edges []edge
}

// links reads every requisite in the direction of the run. A prereq is there as the prerequired of its target.
func (e *explainer) links() links {
	l := links{explainer: e}
	for _, chunk := range e.Chunks {
		own := &compile.Target{Chunks: []*compile.Chunk{chunk}}
		for _, q := range slices.Concat(e.Resolver.Waits(chunk), e.Resolver.Listens(chunk)) {
			if q.Kind == compile.ListenIn {
				l.edges = append(l.edges, edge{q, own, q.Target})
			} else {
				l.edges = append(l.edges, edge{q, q.Target, own})
			}
		}
	}
	return l
}

func (l links) fill(state *State, chunk *compile.Chunk) {
	state.WaitsFor = []Link{}
	state.Triggers = []Link{}
	state.NeededBy = []Link{}
	for _, edge := range l.edges {
		if slices.Contains(edge.later.Chunks, chunk) {
			state.WaitsFor = l.add(state.WaitsFor, edge, edge.earlier)
		}
		switch {
		case !slices.Contains(edge.earlier.Chunks, chunk):
		case strings.HasPrefix(edge.Kind, compile.Require), edge.Kind == compile.Prerequired:
			state.NeededBy = l.add(state.NeededBy, edge, edge.later)
		default:
			state.Triggers = l.add(state.Triggers, edge, edge.later)
		}
	}
}

func (l links) add(list []Link, e edge, other *compile.Target) []Link {
	link := Link{Requisite: strings.TrimSuffix(e.Kind, "_in"), At: location.Of(l.written(e))}
	if e.Kind == compile.Prerequired {
		link.Requisite = compile.Prereq
	}
	if len(other.Chunks) == 0 && !e.Blank {
		link.Module = l.Mask(other.Module)
		link.ID = l.Mask(other.Pattern)
		link.Missing = true
		return append(list, link)
	}
	for _, chunk := range other.Chunks {
		link.Module = l.Mask(chunk.Module)
		link.ID = l.Mask(chunk.ID)
		if !slices.ContainsFunc(list, func(known Link) bool {
			return known.Module == link.Module && known.ID == link.ID && known.Requisite == link.Requisite
		}) {
			list = append(list, link)
		}
	}
	return list
}

// written finds a requisite's item, which names its later state if it was an _in requisite.
func (l links) written(e edge) diag.Position {
	names := []string{e.Target.Pattern}
	for _, chunk := range slices.Concat(e.later.Chunks, e.earlier.Chunks) {
		names = append(names, chunk.ID, chunk.Name)
	}
	return l.Item(e.Position, names...)
}
