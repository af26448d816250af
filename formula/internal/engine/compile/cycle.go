package compile

import "slices"

// Waits returns the requisites whose targets run before chunk. A prereq's target runs after it, and is left out.
func (r *Resolver) Waits(chunk *Chunk) []Requisite {
	return slices.DeleteFunc(r.Requisites(chunk), func(q Requisite) bool { return q.Kind == Prereq })
}

// Cycles returns each set of chunks that wait for one another, in run order.
// A chunk that waits for itself is a set of one.
func (r *Resolver) Cycles() [][]*Chunk {
	s := cycleSearch{Resolver: r, visits: map[any]*visit{}}
	for _, chunk := range r.chunks {
		if s.visits[chunk] == nil {
			s.visit(chunk)
		}
	}
	slices.SortFunc(s.cycles, func(a, b []*Chunk) int { return a[0].Index - b[0].Index })
	return s.cycles
}

// cycleSearch is Tarjan's. Its vertices are chunks and targets, so that a target which many share is walked once.
type cycleSearch struct {
	*Resolver
	visits map[any]*visit
	stack  []any
	cycles [][]*Chunk
}

type visit struct {
	number, lowest int
	closed         bool
}

func (s *cycleSearch) visit(vertex any) *visit {
	v, depth := &visit{number: len(s.visits), lowest: len(s.visits)}, len(s.stack)
	s.visits[vertex], s.stack = v, append(s.stack, vertex)
	for _, next := range s.successors(vertex) {
		if other := s.visits[next]; other == nil {
			v.lowest = min(v.lowest, s.visit(next).lowest)
		} else if !other.closed {
			v.lowest = min(v.lowest, other.number)
		}
	}
	if v.lowest == v.number {
		s.close(s.stack[depth:])
		s.stack = s.stack[:depth]
	}
	return v
}

func (s *cycleSearch) successors(vertex any) (next []any) {
	switch vertex := vertex.(type) {
	case *Chunk:
		for _, requisite := range s.Waits(vertex) {
			next = append(next, requisite.Target)
		}
	case *Target:
		for _, chunk := range vertex.Chunks {
			next = append(next, chunk)
		}
	}
	return next
}

func (s *cycleSearch) close(component []any) {
	var cycle []*Chunk
	for _, vertex := range component {
		s.visits[vertex].closed = true
		if chunk, ok := vertex.(*Chunk); ok && len(component) > 1 {
			cycle = append(cycle, chunk)
		}
	}
	if cycle != nil {
		slices.SortFunc(cycle, func(a, b *Chunk) int { return a.Index - b.Index })
		s.cycles = append(s.cycles, cycle)
	}
}
