package engine

import (
	"fmt"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/gaps"
	"formula/formula/internal/engine/python"
	"formula/formula/internal/input/config"
	"formula/formula/internal/problem"
	"formula/states"
)

// WithOwnModules returns a copy of env that finds only what formula itself can run, and so never asks Salt.
func WithOwnModules(env *states.Env) *states.Env {
	own := *env
	own.Modules = config.Restrict(modules{}, env.Opts)
	return &own
}

// refuseGaps stops a run that needs what Salt has and formula lacks, so that no host is left half configured.
func (p *Plan) refuseGaps() error {
	if p.Mock || p.Env.Opts.Flag("allow_missing") || python.Of(p.Env).HandsBack {
		return nil
	}
	lacking := gaps.Find(WithOwnModules(p.Env), p.chunksToRun())
	if len(lacking) == 0 {
		return nil
	}
	const format = "Nothing was changed. The run needs what Salt has and formula lacks:\n%s\n%s"
	refusal := fmt.Errorf(format, lacking.Describe(p.Tree), gaps.WaysOut)
	return problem.List{problem.New(problem.Unsupported, refusal)}
}

// chunksToRun leaves out the states that a run of one ID does not reach.
func (p *Plan) chunksToRun() []*compile.Chunk {
	if p.onlyID == "" {
		return p.Chunks
	}
	resolver := compile.NewResolver(p.Chunks, p.Env.Opts)
	var reached []*compile.Chunk
	seen := map[*compile.Chunk]bool{}
	var visit func(chunk *compile.Chunk)
	visit = func(chunk *compile.Chunk) {
		if seen[chunk] {
			return
		}
		seen[chunk] = true
		reached = append(reached, chunk)
		for _, requisite := range resolver.Requisites(chunk) {
			for _, target := range requisite.Target.Chunks {
				visit(target)
			}
		}
	}
	for _, chunk := range p.Chunks {
		if chunk.ID == p.onlyID {
			visit(chunk)
		}
	}
	return reached
}
