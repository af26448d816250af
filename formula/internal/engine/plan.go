package engine

import (
	"slices"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/runner"
	"formula/formula/internal/problem"
	"formula/jinja/value"
	"formula/states"
)

// Plan is the states of a run, in their order. Making one changes nothing on the host.
type Plan struct {
	Env    *states.Env
	Tree   *compile.Tree // nil for a state that stands alone
	Chunks []*compile.Chunk
	// Mock makes Apply report each state as a success without calling it.
	Mock bool

	selection Selection
	mask      *resultMask // nil if results show secrets
	isEmpty   bool        // the SLS files declared nothing
	onlyID    string      // run just the states of this ID, and what they wait for
}

// Plan compiles a selection and plans it.
func (s *Session) Plan(selection Selection) (*Plan, error) {
	compiled, err := s.Compile(selection)
	if err != nil {
		return nil, err
	}
	return compiled.Plan()
}

// Plan puts the states in their order, with extend, exclude, use and the _in requisites applied.
func (c *Compiled) Plan() (*Plan, error) { return c.planBy(c.Tree.Chunks) }

// PlanAsDeclared keeps the states as they are written, as state.show_low_sls shows them.
func (c *Compiled) PlanAsDeclared() (*Plan, error) { return c.planBy(c.Tree.Declared) }

// Salvage is Plan for a report. It goes past each problem, and returns them all with the states that are well formed.
func (c *Compiled) Salvage() (*Plan, error) { return c.planBy(c.Tree.Salvage) }

// PlanID plans one ID and what it waits for, as state.sls_id does. It returns nil if there is no such ID.
func (c *Compiled) PlanID(id string) (*Plan, error) {
	chunks, err := c.Tree.WithRequisites()
	if !slices.ContainsFunc(chunks, func(chunk *compile.Chunk) bool { return chunk.ID == id }) {
		return nil, err
	}
	return &Plan{Env: c.Env, Tree: c.Tree, Chunks: chunks, onlyID: id}, err
}

func (c *Compiled) planBy(lower func() ([]*compile.Chunk, error)) (*Plan, error) {
	plan := &Plan{Env: c.Env, Tree: c.Tree, selection: c.selection, isEmpty: c.Tree.High.Len() == 0}
	var err error
	plan.Chunks, err = lower()
	return plan, maskProblems(c.Env.Run, err)
}

// PlanSingle plans one state, given as low data. It stands alone, so its requisites are ignored.
func (s *Session) PlanSingle(low *value.Dict) (*Plan, error) {
	chunk := compile.NewChunk(low)
	var problems problem.List
	for _, err := range runner.Validate(s.Env, chunk) {
		problems = append(problems, problem.New(problem.Malformed, err))
	}
	return &Plan{Env: s.Env, Chunks: []*compile.Chunk{chunk}}, problems.Err()
}

// LowData returns the states as state.show_lowstate shows them.
func (p *Plan) LowData() *value.List {
	low := make([]any, len(p.Chunks))
	for i, chunk := range p.Chunks {
		low[i] = chunk.Low
	}
	return value.NewList(low...)
}
