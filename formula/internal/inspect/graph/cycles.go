package graph

import (
	"slices"

	"formula/formula/internal/engine/compile"
)

// waits is false for a listen, which reacts at the end of the run and so closes no cycle.
func (e *Edge) waits() bool { return e.Kind != compile.Listen }

// markCycles finds the strongly connected components, by Kosaraju's two walks.
func (g *Graph) markCycles() {
	component := make(map[*Node]*Node, len(g.Nodes))
	var claim func(node, root *Node)
	claim = func(node, root *Node) {
		if component[node] != nil {
			return
		}
		component[node] = root
		for _, edge := range node.in {
			if edge.waits() {
				claim(edge.From, root)
			}
		}
	}
	for _, node := range slices.Backward(g.finishingOrder()) {
		claim(node, node)
	}
	for _, edge := range g.Edges {
		if edge.waits() && component[edge.From] == component[edge.To] {
			edge.InCycle = true
			edge.From.InCycle = true
		}
	}
	place := map[*Node]int{}
	for _, node := range g.Nodes {
		if !node.InCycle {
			continue
		}
		i, known := place[component[node]]
		if !known {
			i = len(g.Cycles)
			place[component[node]] = len(g.Cycles)
			g.Cycles = append(g.Cycles, nil)
		}
		g.Cycles[i] = append(g.Cycles[i], node.Key)
	}
}

func (g *Graph) finishingOrder() []*Node {
	var finished []*Node
	seen := make(map[*Node]bool, len(g.Nodes))
	var visit func(node *Node)
	visit = func(node *Node) {
		if seen[node] {
			return
		}
		seen[node] = true
		for _, edge := range node.out {
			if edge.waits() {
				visit(edge.To)
			}
		}
		finished = append(finished, node)
	}
	for _, node := range g.Nodes {
		visit(node)
	}
	return finished
}
