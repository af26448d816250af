// Package inspect compiles and renders as much of a run as it can, applying nothing, and keeps what that showed.
// The packages below it answer questions about a tree: check, diff, explain and graph.
package inspect

import (
	"context"
	"slices"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/compile"
	"formula/formula/internal/problem"
	"formula/formula/internal/trace"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// Survey is a run that was looked at.
type Survey struct {
	Env *states.Env
	Log *trace.Log
	SLS []string // as asked for; with none, the top file decided
	// Problems are what stopped the pillar, a top file or an SLS from compiling.
	Problems problem.List

	Tree     *compile.Tree // nil if the pillar or the top file is at fault
	Written  *value.Dict   // the high data, before extend and the requisites changed it
	Chunks   []*compile.Chunk
	Resolver *compile.Resolver
	Rendered []engine.Rendered // one for each chunk
	// Templates holds the sources of the templates that each state ran, and under nil those of the SLS files.
	Templates map[*compile.Chunk][]string

	sources map[string][]string // the lines of each file that was read
}

// Take opens a run and surveys those SLS names, or with none the top file's.
// If the pillar is at fault, no state is compiled: each error would only follow from that.
func Take(ctx context.Context, options engine.Options, sls []string) (_ *Survey, err error) {
	defer value.Catch(&err)
	log := trace.Start(options.Run)
	session, err := engine.Open(ctx, options)
	if session == nil {
		return nil, err
	}
	s := &Survey{Env: session.Env, SLS: sls, Log: log, Problems: problem.Split(err), sources: map[string][]string{}}
	log.WatchPillar(s.Env.Pillar)
	log.TakeSources() // the pillar's own
	plan := &engine.Plan{Env: s.Env}
	if err == nil {
		plan = s.compile(session)
	}
	s.Templates = map[*compile.Chunk][]string{nil: log.TakeSources()}
	s.Resolver = compile.NewResolver(s.Chunks, s.Env.Opts)
	s.render(plan)
	return s, ctx.Err()
}

func (s *Survey) compile(session *engine.Session) *engine.Plan {
	compiled, err := session.Compile(engine.Select(s.SLS))
	s.Problems = problem.Split(err)
	if compiled == nil {
		return &engine.Plan{Env: s.Env}
	}
	s.Env = compiled.Env
	s.Tree = compiled.Tree
	s.Written = compiled.Tree.High.DeepCopy()
	plan, err := compiled.Salvage()
	s.Chunks = plan.Chunks
	s.Problems = append(s.Problems, problem.Split(err)...)
	return plan
}

// HidesContent says whether a state asks that what it writes is not shown.
func HidesContent(chunk *compile.Chunk) bool {
	return slices.ContainsFunc([]string{"show_changes", "show_diff"}, func(key string) bool {
		return chunk.Low.Has(key) && !chunk.Low.Flag(key)
	})
}

// Origin is where a chunk's argument is written, or else its function.
func Origin(chunk *compile.Chunk, argument string) diag.Position {
	if at := chunk.Low.Origin(argument); at.File != "" {
		return at
	}
	return chunk.Low.Origin("fun")
}
