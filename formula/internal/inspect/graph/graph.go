// Package graph draws the requisites of compiled states.
package graph

import (
	"encoding/json"
	"strconv"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/present/location"
	"formula/jinja/diag"
	"formula/jinja/value"
)

// Graph has its states in their compiled order. Its text is masked already.
type Graph struct {
	Nodes []*Node `json:"nodes"`
	Edges []*Edge `json:"edges"`
	// Cycles lists the keys of each set of nodes that wait for one another.
	Cycles [][]string `json:"cycles"`
}

// The kinds of node.
const (
	kindState   = "state"
	kindGroup   = "group"   // all that a target matches, where an edge from each to each would be too many
	kindMissing = "missing" // a target that matches nothing
)

// Node is a state, or the target of a requisite, whose ID is then such as "sls: web".
type Node struct {
	Key      string          `json:"key"`
	Kind     string          `json:"kind"`
	ID       string          `json:"id"`
	Function string          `json:"function,omitempty"`
	Name     string          `json:"name,omitempty"`
	SLS      string          `json:"sls,omitempty"`
	At       *location.Place `json:"at,omitempty"`
	InCycle  bool            `json:"cycle,omitempty"`

	chunk    *compile.Chunk
	in, out  []*Edge
	focused  bool // Around chose it
	sharesID bool // with others of its module, through names
}

// Edge leads from the state that runs first. Its kind is a requisite's name, or "member" on the way into a group.
type Edge struct {
	From    *Node
	To      *Node
	Kind    string
	InCycle bool
}

const member = "member"

// MarshalJSON names the ends by their keys.
func (e *Edge) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		From    string `json:"from"`
		To      string `json:"to"`
		Kind    string `json:"kind"`
		InCycle bool   `json:"cycle,omitempty"`
	}{e.From.Key, e.To.Key, e.Kind, e.InCycle})
}

type builder struct {
	Graph
	mask     func(string) string
	users    map[*compile.Target]int
	standIns map[*compile.Target]*Node
	drawn    map[Edge]bool
}

// New makes the graph of a run's states. Every text goes through mask, and position says where an ID is declared.
func New(
	chunks []*compile.Chunk, opts *value.Dict, mask func(string) string, position func(id any) diag.Position,
) *Graph {
	b := builder{
		Graph:    Graph{Nodes: []*Node{}, Edges: []*Edge{}, Cycles: [][]string{}},
		mask:     mask,
		users:    map[*compile.Target]int{},
		standIns: map[*compile.Target]*Node{},
		drawn:    map[Edge]bool{},
	}
	resolver := compile.NewResolver(chunks, opts)
	requisites := make([][]compile.Requisite, len(chunks))
	declared := map[[2]string]int{}
	for _, chunk := range chunks {
		declared[[2]string{chunk.Module, chunk.ID}]++
	}
	for i, chunk := range chunks {
		b.add(&Node{
			Kind:     kindState,
			ID:       mask(chunk.ID),
			Function: mask(chunk.State()),
			Name:     mask(chunk.Name),
			SLS:      mask(chunk.SLS),
			At:       location.Of(position(chunk.ID)),
			chunk:    chunk,
			sharesID: declared[[2]string{chunk.Module, chunk.ID}] > 1,
		})
		requisites[i] = append(resolver.Requisites(chunk), resolver.Listens(chunk)...)
		for _, requisite := range requisites[i] {
			b.users[requisite.Target]++
		}
	}
	for i := range chunks {
		for _, requisite := range requisites[i] {
			b.addRequisite(b.Nodes[i], requisite)
		}
	}
	b.markCycles()
	return &b.Graph
}

func (b *builder) add(node *Node) *Node {
	node.Key = "n" + strconv.Itoa(len(b.Nodes)+1)
	b.Nodes = append(b.Nodes, node)
	return node
}

func (b *builder) addRequisite(node *Node, requisite compile.Requisite) {
	kind := requisite.Kind
	if requisite.Blank || kind == compile.Prerequired { // the prereq at its other end is drawn
		return
	}
	target := requisite.Target
	directEdges := len(target.Chunks) * b.users[target]
	edgesThroughGroup := len(target.Chunks) + b.users[target]
	switch {
	case kind == compile.Prereq, kind == compile.ListenIn:
		for _, later := range b.nodesOf(target) {
			b.connect(node, later, strings.TrimSuffix(kind, "_in"))
		}
	case directEdges > edgesThroughGroup:
		b.connect(b.standIn(target, kindGroup), node, kind)
	default:
		for _, earlier := range b.nodesOf(target) {
			b.connect(earlier, node, kind)
		}
	}
}

func (b *builder) nodesOf(target *compile.Target) []*Node {
	if len(target.Chunks) == 0 {
		return []*Node{b.standIn(target, kindMissing)}
	}
	nodes := make([]*Node, len(target.Chunks))
	for i, chunk := range target.Chunks {
		nodes[i] = b.Nodes[chunk.Index]
	}
	return nodes
}

// standIn is the one node for a target. It lies in the SLS of the states that it matches, if they share one.
func (b *builder) standIn(target *compile.Target, kind string) *Node {
	if known := b.standIns[target]; known != nil {
		return known
	}
	node := b.add(&Node{Kind: kind, ID: b.mask(target.String())})
	b.standIns[target] = node
	for i, chunk := range target.Chunks {
		matched := b.Nodes[chunk.Index]
		b.connect(matched, node, member)
		if i == 0 {
			node.SLS = matched.SLS
		} else if node.SLS != matched.SLS {
			node.SLS = ""
		}
	}
	return node
}

func (b *builder) connect(from, to *Node, kind string) {
	edge := Edge{From: from, To: to, Kind: kind}
	if !b.drawn[edge] {
		b.drawn[edge] = true
		b.Edges = append(b.Edges, &edge)
		from.out = append(from.out, &edge)
		to.in = append(to.in, &edge)
	}
}
