package engine

import (
	"fmt"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/gaps"
	"formula/formula/internal/engine/handback"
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

// handbackOf returns the run's link to a Salt, or nil.
func handbackOf(env *states.Env) *handback.Modules { return states.Kept[saltLink](env.Run).modules }

type saltLink struct{ modules *handback.Modules }

// useSalt lets the host's Salt run what formula lacks, if the settings ask for that and the host has one.
// A run that needs no Salt works without one.
func useSalt(env *states.Env, s *sources) {
	link := states.Kept[saltLink](env.Run)
	if s.Modules != nil {
		link.modules, _ = s.Modules.(*handback.Modules)
		return
	}
	if !env.Opts.Flag("with_salt") {
		return
	}
	if program := handback.FindSalt(env); program != "" {
		link.modules = handback.WithSalt(env, program, s.pillarsCompiled.Load)
		env.Modules = config.Restrict(link.modules, env.Opts)
		states.Kept[states.SiteCode](env.Run).InSalt = link.modules.Plugin
	}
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
	wayOut := gaps.WaysOut
	if salt := handbackOf(p.Env); salt != nil {
		err := salt.Start()
		if err == nil {
			return nil
		}
		wayOut = "--with-salt " + err.Error()
	} else if p.Env.Opts.Flag("with_salt") {
		wayOut = "--with-salt found no salt-call of Salt's on this host. " +
			"Install Salt, or give its path as the setting with_salt."
	}
	const format = "Nothing was changed. The run needs what Salt has and formula lacks:\n%s\n%s"
	refusal := fmt.Errorf(format, lacking.Describe(p.Tree), wayOut)
	return problem.List{problem.New(problem.Other, refusal)}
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
