package graph

import (
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/present/visible"
)

// cluster is an SLS's part of the picture. That of the SLS "" has no frame.
type cluster struct {
	sls   string
	nodes []*Node
	// loose are the states with no requisite either way. A box for each would bury the others, so they share a list.
	loose []string
}

func (g *Graph) clusters() []*cluster {
	var all []*cluster
	bySLS := map[string]*cluster{}
	for _, node := range g.Nodes {
		c := bySLS[node.SLS]
		if c == nil {
			c = &cluster{sls: node.SLS}
			all = append(all, c)
			bySLS[node.SLS] = c
		}
		if len(node.in)+len(node.out) == 0 && !node.focused {
			c.loose = append(c.loose, shorten(node.Function)+"  "+shorten(node.title()))
		} else {
			c.nodes = append(c.nodes, node)
		}
	}
	return all
}

// title tells apart the states that one ID declares with names.
func (n *Node) title() string {
	if n.sharesID {
		return n.Name
	}
	return n.ID
}

func (n *Node) lines() []string {
	switch n.Kind {
	case kindGroup:
		return []string{"all of", shorten(n.ID)}
	case kindMissing:
		return []string{shorten(n.ID), "not found"}
	}
	if n.sharesID {
		return []string{shorten(n.Name), shorten(n.Function) + " in " + shorten(n.ID)}
	}
	return []string{shorten(n.ID), shorten(n.Function)}
}

// longestLabel keeps an ID that is a whole command from widening its column.
const longestLabel = 72

func shorten(text string) string {
	runes := []rune(visible.Line(text))
	if len(runes) <= longestLabel {
		return string(runes)
	}
	return string(runes[:longestLabel/2]) + "…" + string(runes[len(runes)-longestLabel/2+1:])
}

// The colours are Okabe and Ito's, which colour-blind readers tell apart. Each kind has its label too.
const (
	cycleColor = "#d50000"
	plainColor = "#666666"
)

// labelAndColor gives a require no label, since it is the common case.
func (e *Edge) labelAndColor() (label, color string) {
	if e.Kind != compile.Require && e.Kind != member {
		label = e.Kind
	}
	if e.InCycle {
		return strings.TrimSpace(label + " (cycle)"), cycleColor
	}
	family, _, _ := strings.Cut(e.Kind, "_")
	switch family {
	case compile.Watch, compile.Listen:
		return label, "#0072b2"
	case compile.OnChanges:
		return label, "#009e73"
	case compile.OnFail:
		return label, "#e69f00"
	case compile.Prereq:
		return label, "#cc79a7"
	}
	return label, plainColor
}

// isFaint marks the edges that are not themselves a wait.
func (e *Edge) isFaint() bool { return e.Kind == member || e.Kind == compile.Listen }
