package suiterun

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/compile"
)

// checkRequisites finds what compiles, but fails as soon as it is applied.
func (t *trial) checkRequisites(plan *engine.Plan) {
	tree := plan.Tree
	resolver := compile.NewResolver(plan.Chunks, plan.Env.Opts)
	for _, chunk := range plan.Chunks {
		for _, q := range slices.Concat(resolver.Requisites(chunk), resolver.Listens(chunk)) {
			if q.IsLost() {
				fault := errors.New(q.DescribeLost(chunk) + resolver.Suggestion(q.Target))
				t.note(fault, cmp.Or(q.Position, tree.Position(chunk.ID)), !t.Strict)
			}
		}
	}
	for _, cycle := range resolver.Cycles() {
		var names []string
		for _, chunk := range cycle {
			names = append(names, "'"+chunk.ID+"'")
		}
		t.note(fmt.Errorf("these states wait for one another: %s", abridged(names, ", ")), tree.Position(cycle[0].ID),
			!t.Strict)
	}
}
