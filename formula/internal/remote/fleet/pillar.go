package fleet

import (
	"context"
	"errors"

	"formula/formula/internal/engine"
	"formula/formula/internal/input/top"
	"formula/formula/internal/present/logging"
	"formula/jinja/value"
	"formula/states"
)

var errBadPillar = errors.New("its pillar did not compile")

// servePillar compiles the host's pillar on the controller.
// What went wrong is logged there too, and not sent, since it may quote another host's secrets.
func (s *Session) servePillar(params *value.Dict) (any, error) {
	names := value.Strs(value.OneOrMany(params.Get("grains")))
	s.grainNames.Store(&names)
	if s.visit.purpose == forGrains {
		return value.NewDict(), nil
	}
	ctx, done := context.WithCancel(s.ctx)
	defer done()
	env, err := s.controllerEnv(ctx)
	if err != nil {
		return nil, err
	}
	pillar, err := env.Sources.Pillar(env, states.PillarRequest{
		Pillarenv: params.Text("pillarenv"), Saltenv: params.Text("saltenv"), Override: params.Child("override"),
	})
	s.noteSecrets(env.Run)
	if err != nil {
		message := s.Host.ID + ": Pillar render error: " + s.masker()(err.Error())
		if s.visit.purpose != forJob { // it may only have missed the mine, or a review reports it
			s.fleet.Log.Info(message)
		} else {
			s.fleet.Log.Log(s.ctx, logging.Critical, message)
		}
		if !pillar.Has("_errors") {
			pillar = value.NewDict("_errors", value.NewList("The pillar did not compile."))
		}
	}
	s.tellSecrets(pillar, env.Run)
	s.pillar.Store(pillar)
	return pillar, nil
}

// controllerEnv is for rendering on the controller on the host's behalf.
func (s *Session) controllerEnv(ctx context.Context) (*states.Env, error) {
	opts := s.fleet.Opts.Copy()
	opts.Set("id", s.Host.ID)
	asker := s.asker()
	return engine.New(ctx, engine.Options{
		Opts: opts, Log: s.fleet.Log, Files: s.fleet.files, PillarFiles: s.fleet.PillarFiles,
		Run:    &states.Run{Mine: asker.Mine, Runner: asker.Runner},
		Grains: s.Grains(), ExtraGrains: s.fleet.GivenGrains(s.Host), ExtraPillar: s.fleet.ExtraPillar,
	})
}

// externalTop resolves the master_tops setting for the host.
func (s *Session) externalTop() (*value.Dict, error) {
	if !s.fleet.Opts.Flag("master_tops") || s.visit.purpose != forJob {
		return value.NewDict(), nil
	}
	env, err := s.controllerEnv(s.ctx)
	if err != nil {
		return nil, err
	}
	given, err := top.External(env)
	return value.NewDict(top.Resolved, given), err
}

// Grains are the host's. Each is fetched when it is first read, which aborts if the session is over by then.
func (s *Session) Grains() *value.Dict {
	grains := value.NewDict()
	names := s.grainNames.Load()
	if names == nil {
		return grains
	}
	for _, name := range *names {
		grains.SetLazy(name, func() any {
			grain, err := s.ask("grain", value.NewDict("name", name))
			if err != nil {
				value.Abort(err)
			}
			return grain
		})
	}
	return grains
}
