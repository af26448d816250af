package suiterun

import (
	"cmp"
	"fmt"
	"slices"

	"formula/formula/internal/engine/compile"
	"formula/jinja/value"
)

// checkRequisites finds what compiles, but fails as soon as it is applied.
func (t *trial) checkRequisites(tree *compile.Tree, chunks []*compile.Chunk, opts *value.Dict) {
	resolver := compile.NewResolver(chunks, opts)
	for _, chunk := range chunks {
		for _, q := range slices.Concat(resolver.Requisites(chunk), resolver.Listens(chunk)) {
			if len(q.Target.Chunks) == 0 && !q.Blank {
				fault := fmt.Errorf("the %s of '%s' names no state: '%s'%s", q.Kind, chunk.ID, q.Target, resolver.Suggestion(q.Target))
				t.note(fault, cmp.Or(q.Position, tree.Position(chunk.ID)), !t.Strict)
			}
		}
	}
	for _, cycle := range resolver.Cycles() {
		var names []string
		for _, chunk := range cycle {
			names = append(names, "'"+chunk.ID+"'")
		}
		t.note(fmt.Errorf("these states wait for one another: %s", abridged(names, ", ")), tree.Position(cycle[0].ID), !t.Strict)
	}
}
