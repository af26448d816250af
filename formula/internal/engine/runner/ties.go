package runner

import (
	"slices"

	"formula/formula/internal/engine/compile"
	"formula/jinja/value"
	"formula/states"
)

// ties says which states are joined by a requisite of any kind, in either direction. It is only read once it is made.
// It goes by way of targets, which many states share, so that its size does not grow with the square of theirs.
type ties struct {
	named   [][]*compile.Target                  // by chunk index: what the chunk's requisites name
	namedAs [][]*compile.Target                  // by chunk index: the targets that match the chunk
	namers  map[*compile.Target][]*compile.Chunk // the chunks whose requisites name a target
}

func findTies(chunks []*compile.Chunk, opts *value.Dict) *ties {
	t := &ties{
		named:   make([][]*compile.Target, len(chunks)),
		namedAs: make([][]*compile.Target, len(chunks)),
		namers:  map[*compile.Target][]*compile.Chunk{},
	}
	resolver := compile.NewResolver(chunks, opts) // the walk's own is not safe for a parallel state to use
	for i, chunk := range chunks {
		for _, requisite := range resolver.All(chunk) {
			target := requisite.Target
			if t.namers[target] == nil {
				for _, match := range target.Chunks {
					t.namedAs[match.Index] = append(t.namedAs[match.Index], target)
				}
			}
			t.named[i] = append(t.named[i], target)
			t.namers[target] = append(t.namers[target], chunk)
		}
	}
	return t
}

// of returns the other states that are tied to one, each once, in the order of the run.
func (t *ties) of(chunk *compile.Chunk) []states.Tie {
	var tied []*compile.Chunk
	for _, target := range t.named[chunk.Index] {
		tied = append(tied, target.Chunks...)
	}
	isNamed := make(map[int]bool, len(tied))
	for _, other := range tied {
		isNamed[other.Index] = true
	}
	for _, target := range t.namedAs[chunk.Index] {
		tied = append(tied, t.namers[target]...)
	}
	slices.SortFunc(tied, func(a, b *compile.Chunk) int { return a.Index - b.Index })
	var found []states.Tie
	for _, other := range slices.Compact(tied) {
		if other.Index != chunk.Index {
			found = append(found, states.Tie{Low: other.Low, IsNamed: isNamed[other.Index]})
		}
	}
	return found
}
