// Package engine is the one way from a tree of states to results. Each stage has a type:
//
//	Open            → Session     configuration, grains, a formula's own modules, and pillar
//	Session.Compile → Compiled    the rendered SLS files, as high data
//	Compiled.Plan   → Plan        the states in their order, as chunks
//	Plan.Apply      → result.Run  what became of each
//
// What is wrong in the user's files comes back as a problem.List. To follow a run, see states.Run.Listen.
package engine

import (
	"context"
	"log/slog"
	"os"

	"formula/formula/internal/engine/python"
	"formula/formula/internal/engine/render"
	"formula/formula/internal/input/config"
	"formula/formula/internal/input/fileserver"
	"formula/formula/internal/present/secrets"
	"formula/formula/internal/problem"
	"formula/jinja/ambient"
	"formula/jinja/value"
	"formula/states"
	_ "formula/states/builtin" // registers every other module
	"formula/states/host"
)

// Options describe a run. Only Opts is required; the rest default to this machine and its configuration.
type Options struct {
	Opts *value.Dict // from config.Opts; the run keeps and changes it
	Log  *slog.Logger
	Host host.Reader
	Run  *states.Run

	Grains      *value.Dict // all of them, in place of detection
	ExtraGrains *value.Dict // laid over the others
	PillarFiles []string    // merged over the pillar roots
	ExtraPillar *value.Dict // merged over all other pillar, as pillar= is

	// RememberSync records each sync in the cache folder, so that custom grains load in later runs too, as in Salt.
	RememberSync bool

	// These stand in for the configured roots, when another process serves them.
	Files  states.FileServer
	Pillar func(env *states.Env, request states.PillarRequest) (*value.Dict, error)

	// Modules, if set, finds every function and state, and so stands in for a formula's own Python too.
	Modules states.Modules
	// LockOwner is the process whose descendants share the run's lock on the machine; 0 is this one.
	LockOwner int

	// Adapt, if set, lets the caller of Open change the environment before anything is rendered.
	Adapt func(env *states.Env)
}

// Open starts a run, with its grains, a formula's own modules and its pillar.
// If only the pillar is at fault, it returns a session along with the problems.
func Open(ctx context.Context, o Options) (*Session, error) {
	env, err := New(ctx, o)
	if err != nil {
		return nil, err
	}
	if o.Adapt != nil {
		o.Adapt(env)
	}
	if _, err := env.Modules.Sync(env); err != nil {
		return nil, err
	}
	if err := LoadPillar(env); err != nil {
		return &Session{Env: env}, maskProblems(env.Run, problem.SplitAs(problem.Pillar, err))
	}
	return Resume(env, Overrides{})
}

// New is the first step of Open, for a caller that only calls functions. The pillar is empty: see LoadPillar.
func New(ctx context.Context, o Options) (*states.Env, error) {
	sources := &sources{Options: o}
	env := &states.Env{
		Context: ctx, Host: o.Host, Log: o.Log, Run: o.Run, Files: o.Files,
		Opts: o.Opts, Grains: value.NewDict(), Pillar: value.NewDict(),
		Saltenv: "base", Test: o.Opts.Flag("test"),
		Modules: modules{sources}, Renderer: render.New(), Sources: sources,
	}
	if o.Modules != nil {
		env.Modules = o.Modules
	}
	if env.Host == nil {
		env.Host = host.New(os.Environ())
	}
	env.Context = ambient.WithMachine(ctx, templateHost{env.Host, env})
	if env.Log == nil {
		env.Log = slog.New(slog.DiscardHandler)
	}
	if env.Run == nil {
		env.Run = &states.Run{}
	}
	env.Log = secrets.Log(env.Log, secrets.Masker(env.Run))
	useJournal(env)
	recoverFiles(env)
	if env.Run.Locker == nil {
		env.Run.Locker = machineLocker(env, o.LockOwner)
	}
	if err := config.ResolveSDB(env, config.BuiltInDrivers); err != nil {
		return nil, err
	}
	env.Modules = config.Restrict(env.Modules, o.Opts)
	if env.Files == nil {
		files, err := fileserver.Open(env)
		if err != nil {
			return nil, err
		}
		env.Files = files
	}
	// Python is bound to this env: later ones may have a shorter life, or the pillar roots for files.
	python.Of(env).HandsBack = o.Modules != nil
	useSalt(env, sources)
	states.Kept[states.SiteCode](env.Run).Find = python.Of(env).SiteFunction
	if err := config.ResolveSDB(env, config.SiteDrivers); err != nil {
		return nil, err
	}
	sources.configuredGrains = o.Opts.Get("grains")
	sources.configuredPillar = o.Opts.Child("pillar")
	if o.RememberSync {
		sources.synced.recall(o.Opts)
	}
	if err := env.Sources.RefreshGrains(env); err != nil {
		return nil, err
	}
	env.Opts.Set("grains", env.Grains)
	env.Opts.Set("pillar", env.Pillar)
	return env, nil
}

// LoadPillar fills env.Pillar. After an error it holds what did compile, and state.* refuses to run.
func LoadPillar(env *states.Env) error {
	data, err := env.Sources.Pillar(env, env.PillarRequest)
	env.Pillar.Clear()
	env.Pillar.Update(data)
	return err
}
