package graph

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const mermaidClasses = `  classDef cycle stroke:` + cycleColor + `,stroke-width:2px
  classDef missing stroke:` + cycleColor + `,color:` + cycleColor + `,stroke-dasharray:4
  classDef group stroke-dasharray:4
  classDef focus fill:#fff3b0,color:#000
  classDef loose fill:none,stroke:none,text-align:left
`

// Mermaid is the graph as a flowchart. Users' text is only ever inside a quoted label.
func (g *Graph) Mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	for i, c := range g.clusters() {
		indent := "  "
		if c.sls != "" {
			indent = "    "
			fmt.Fprintf(&out, "  subgraph sls%d [%s]\n", i+1, mermaidLabel(shorten(c.sls)))
		}
		for _, node := range c.nodes {
			fmt.Fprintf(&out, "%s%s(%s)%s\n", indent, node.Key, mermaidLabel(node.lines()...), node.mermaidClass())
		}
		if len(c.loose) > 0 {
			lines := append([]string{"No requisites"}, c.loose...)
			fmt.Fprintf(&out, "%sloose%d[%s]:::loose\n", indent, i+1, mermaidLabel(lines...))
		}
		if c.sls != "" {
			out.WriteString("  end\n")
		}
	}
	var inCycles []string
	for i, edge := range g.Edges {
		fmt.Fprintf(&out, "  %s %s %s\n", edge.From.Key, edge.mermaidArrow(), edge.To.Key)
		if edge.InCycle {
			inCycles = append(inCycles, strconv.Itoa(i))
		}
	}
	if inCycles != nil {
		fmt.Fprintf(&out, "  linkStyle %s stroke:%s,stroke-width:2px\n", strings.Join(inCycles, ","), cycleColor)
	}
	return out.String() + mermaidClasses
}

func (n *Node) mermaidClass() string {
	switch {
	case n.InCycle:
		return ":::cycle"
	case n.focused:
		return ":::focus"
	case n.Kind != kindState:
		return ":::" + n.Kind
	}
	return ""
}

func (e *Edge) mermaidArrow() string {
	arrow := "-->"
	if e.isFaint() {
		arrow = "-.->"
	}
	if label, _ := e.labelAndColor(); label != "" {
		return arrow + `|"` + label + `"|`
	}
	return arrow
}

// mermaidLabel writes as a numbered entity whatever Mermaid, or the Markdown and HTML inside it, might read as markup.
func mermaidLabel(lines ...string) string {
	var out strings.Builder
	for i, line := range lines {
		if i > 0 {
			out.WriteString("<br>")
		}
		// Mermaid looks for icons and formulas after it has read the entities.
		// A word joiner, which has no width, hides them.
		line = strings.ReplaceAll(line, ":fa-", ":\u2060fa-")
		line = strings.ReplaceAll(line, "$$", "$\u2060$\u2060")
		for at, r := range line {
			if isInert(line[:at], r, line[at+utf8.RuneLen(r):]) {
				out.WriteRune(r)
			} else {
				fmt.Fprintf(&out, "#%d;", r)
			}
		}
	}
	return `"` + out.String() + `"`
}

func isInert(before string, r rune, after string) bool {
	previous, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	switch r {
	case '/':
		return true
	case '-', '_':
		return isAlphanumeric(previous) && isAlphanumeric(next)
	case '.':
		startsLink := strings.HasSuffix(before, "www")
		return isAlphanumeric(previous) && isAlphanumeric(next) && !startsLink
	case ' ':
		return before != "" && !strings.HasSuffix(before, "direction") // a statement, wherever on a line it is
	}
	return isAlphanumeric(r)
}

// isAlphanumeric leaves out the ligature that Mermaid uses as its own mark for an entity.
func isAlphanumeric(r rune) bool { return r != 'ﬂ' && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
