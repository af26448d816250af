package compile

import (
	"errors"

	"formula/jinja/value"
)

// Salvage is Chunks for a report: it goes past each problem, and returns them all with the states that are well formed.
func (t *Tree) Salvage() (chunks []*Chunk, err error) {
	defer value.Catch(&err)
	t.applyExtends(t.takeExtends(), false)
	malformed := t.Verify()
	for _, body := range t.bodies() {
		for _, module := range body.Names() {
			if _, isList := body.Get(module).(*value.List); !isList && !isInternal(module) {
				body.Set(module, value.NewList()) // still a target, and no chunk
			}
		}
	}
	t.invertRequisites()
	t.applyExcludes()
	chunks, err = t.lower()
	return chunks, errors.Join(malformed, err)
}

// Overlooked returns the items of a chunk's use and _in requisites that a run passes over in silence if
// they name nothing.
func (r *Resolver) Overlooked(chunk *Chunk) []Requisite {
	var all []Requisite
	for _, kind := range [...]string{Use, useIn, "require_in", "watch_in", "onfail_in", "onchanges_in", prereqIn} {
		for _, requisite := range r.appendItems(nil, chunk, kind, false) {
			if kind == Use || kind == useIn || requisite.Target.Module == byID {
				all = append(all, requisite)
			}
		}
	}
	return all
}
