package graph

import (
	"fmt"
	"maps"
	"slices"

	"formula/jinja/diag"
	"formula/jinja/pyre"
)

// Around cuts the graph down to the states that have an ID or name, which may be a glob,
// with what they wait for and what waits for them, up to depth steps away. A depth of 0 sets no limit.
func (g *Graph) Around(pattern string, depth int) error {
	var centre []*Node
	var ids []string
	matches := func(text string) bool { return text == pattern || pyre.Glob(pattern, text) }
	for _, node := range g.Nodes {
		if node.chunk == nil {
			continue
		}
		ids = append(ids, node.ID)
		node.focused = matches(node.chunk.ID) || matches(node.chunk.Name)
		if node.focused {
			centre = append(centre, node)
		}
	}
	if len(centre) == 0 {
		return fmt.Errorf("no state has the ID or name '%s'%s", pattern, diag.DidYouMean(pattern, ids))
	}
	kept := reach(centre, depth, func(node *Node) []*Edge { return node.in })
	maps.Copy(kept, reach(centre, depth, func(node *Node) []*Edge { return node.out }))

	g.Nodes = slices.DeleteFunc(g.Nodes, func(node *Node) bool { return !kept[node.Key] })
	g.Edges = slices.DeleteFunc(g.Edges, func(edge *Edge) bool { return !kept[edge.From.Key] || !kept[edge.To.Key] })
	g.Cycles = slices.DeleteFunc(g.Cycles, func(keys []string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return !kept[key] })
	})
	return nil
}

// reach returns the keys of the nodes that edges lead to, step by step. Passing through a group is no step.
func reach(level []*Node, depth int, edges func(*Node) []*Edge) map[string]bool {
	found := map[string]bool{}
	for _, node := range level {
		found[node.Key] = true
	}
	level = slices.Clone(level)
	for step := 1; len(level) > 0 && (depth == 0 || step <= depth); step++ {
		var next []*Node
		for i := 0; i < len(level); i++ {
			for _, edge := range edges(level[i]) {
				other := edge.From
				if other == level[i] {
					other = edge.To
				}
				if found[other.Key] {
					continue
				}
				found[other.Key] = true
				if other.Kind == kindGroup {
					level = append(level, other)
				} else {
					next = append(next, other)
				}
			}
		}
		level = next
	}
	return found
}
