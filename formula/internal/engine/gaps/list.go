package gaps

import (
	"fmt"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/problem"
)

// List is the gaps of a run.
type List []*Gap

// WaysOut tells a user what can be done about a gap.
const WaysOut = "--with-salt hands these to a Salt that is installed on the host; " +
	"--allow-missing runs the rest, and fails the states that need them."

// mostPlaces keeps the line of a gap short. formula check lists every place.
const mostPlaces = 3

// Describe gives each gap a line, with how often and where it is used. The tree may be nil.
func (l List) Describe(tree *compile.Tree) string {
	lines := make([]string, len(l))
	for i, gap := range l {
		lines[i] = "  " + gap.What + ": " + gap.Count() + gap.places(tree)
		if gap.Cause != nil {
			lines[i] += " (" + gap.Why() + ")"
		}
	}
	return strings.Join(lines, "\n")
}

// Count says how many states need it.
func (g *Gap) Count() string {
	if len(g.Uses) == 1 {
		return "1 use"
	}
	return fmt.Sprintf("%d uses", len(g.Uses))
}

// Why is the Cause on one line, with its place.
func (g *Gap) Why() string {
	cause := problem.Split(g.Cause)[0]
	if cause.At.File == "" {
		return cause.Message
	}
	return cause.At.String() + ": " + cause.Message
}

func (g *Gap) places(tree *compile.Tree) string {
	if tree == nil {
		return ""
	}
	var places []string
	seen := map[string]bool{"": true}
	for _, use := range g.Uses {
		if seen[use.Chunk.SLS] {
			continue
		}
		if len(places) == mostPlaces {
			places = append(places, "and more")
			break
		}
		seen[use.Chunk.SLS] = true
		if at := tree.Position(use.Chunk.Low.Get("__id__")); at.File != "" {
			places = append(places, at.String())
		}
	}
	if len(places) == 0 {
		return ""
	}
	return ", at " + strings.Join(places, ", ")
}
