package graph

import (
	"fmt"
	"slices"
	"strings"
)

const dotPreamble = `digraph requisites {
  graph [rankdir=LR, newrank=true, nodesep=0.12, ranksep=0.5, fontname="Helvetica-Bold", fontsize=13, labeljust=l];
  node [shape=box, style="rounded,filled", fillcolor=white, color="#666666", ` +
	`fontname=Helvetica, fontsize=11, height=0.4];
  edge [color="#666666", arrowsize=0.7, fontname=Helvetica, fontsize=10];
`

// DOT is the graph for Graphviz. Users' text is only ever inside a quoted label.
func (g *Graph) DOT() string {
	var out strings.Builder
	out.WriteString(dotPreamble)
	for i, c := range slices.Backward(g.clusters()) { // Graphviz stacks them from the bottom
		indent := "  "
		if c.sls != "" {
			indent = "    "
			fmt.Fprintf(&out, "  subgraph cluster_%d {\n"+
				"    graph [label=\"%s\", style=filled, fillcolor=\"#f3f5f8\", color=\"#c5ccd6\"];\n",
				i+1, dotText(shorten(c.sls)))
		}
		for _, node := range c.nodes {
			lines := node.lines()
			fmt.Fprintf(&out, "%s%s [label=\"%s\\n%s\"%s];\n",
				indent, node.Key, dotText(lines[0]), dotText(lines[1]), node.dotStyle())
		}
		if len(c.loose) > 0 {
			fmt.Fprintf(&out, "%sloose%d [shape=plaintext, style=\"\", fontsize=10, fontcolor=\"#555555\", "+
				"label=\"No requisites:\\l\"", indent, i+1)
			for _, line := range c.loose { // Graphviz limits the length of one quoted string
				fmt.Fprintf(&out, "\n%s  + \"%s\\l\"", indent, dotText(line))
			}
			out.WriteString("];\n")
		}
		if c.sls != "" {
			out.WriteString("  }\n")
		}
	}
	for _, edge := range g.Edges {
		fmt.Fprintf(&out, "  %s -> %s%s;\n", edge.From.Key, edge.To.Key, edge.dotStyle())
	}
	return out.String() + "}\n"
}

// dotText also escapes &, since Graphviz reads HTML's entities in any label.
func dotText(line string) string {
	line = strings.ReplaceAll(line, `\`, `\\`)
	line = strings.ReplaceAll(line, `"`, `\"`)
	return strings.ReplaceAll(line, "&", "&amp;")
}

func (n *Node) dotStyle() string {
	var style string
	if n.InCycle {
		style += fmt.Sprintf(", color=%q, penwidth=2", cycleColor)
	}
	switch {
	case n.focused:
		style += `, fillcolor="#fff3b0"`
	case n.Kind == kindGroup:
		style += `, style="dashed,rounded"`
	case n.Kind == kindMissing:
		style += fmt.Sprintf(", style=dashed, color=%[1]q, fontcolor=%[1]q", cycleColor)
	}
	return style
}

func (e *Edge) dotStyle() string {
	var attributes []string
	if label, color := e.labelAndColor(); label != "" {
		attributes = append(attributes, fmt.Sprintf("label=%q, color=%[2]q, fontcolor=%[2]q", label, color))
	}
	if e.InCycle {
		attributes = append(attributes, "penwidth=2")
	}
	if e.isFaint() {
		attributes = append(attributes, "style=dashed")
	}
	if attributes == nil {
		return ""
	}
	return " [" + strings.Join(attributes, ", ") + "]"
}
