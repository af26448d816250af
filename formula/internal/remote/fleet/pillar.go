package fleet

import (
	"context"

	"formula/formula/internal/engine"
	"formula/formula/internal/input/top"
	"formula/formula/internal/present/logging"
	"formula/jinja/value"
	"formula/states"
)

// servePillar compiles the host's pillar here. What went wrong is logged here too, since it may quote another host's secrets.
func (s *session) servePillar(_ context.Context, params *value.Dict) (any, error) {
	env, err := s.controllerEnv(value.Strs(value.OneOrMany(params.Get("grains"))))
	if err != nil {
		return nil, err
	}
	pillar, err := env.Sources.Pillar(env, states.PillarRequest{
		Pillarenv: params.Text("pillarenv"), Saltenv: params.Text("saltenv"), Override: params.Child("override"),
	})
	if err != nil {
		s.Log.Log(s.ctx, logging.Critical, s.host.ID+": Pillar render error: "+err.Error())
		if !pillar.Has("_errors") {
			return value.NewDict("_errors", value.NewList("The pillar did not compile.")), nil
		}
	}
	s.pillar.Store(pillar)
	return pillar, nil
}

// controllerEnv is for rendering here on the host's behalf, given the names of its grains.
func (s *session) controllerEnv(grainNames []string) (*states.Env, error) {
	opts := s.Opts.Copy()
	opts.Set("id", s.host.ID)
	return engine.New(s.ctx, engine.Options{
		Opts: opts, Log: s.Log, Files: s.files, PillarFiles: s.PillarFiles, Run: &states.Run{Mine: s.askMine},
		Grains: s.hostGrains(grainNames), ExtraGrains: s.extraGrains(),
	})
}

// externalTop resolves the master_tops setting for the host.
func (s *session) externalTop() (*value.Dict, error) {
	if !s.Opts.Flag("master_tops") {
		return value.NewDict(), nil
	}
	env, err := s.controllerEnv(nil)
	if err != nil {
		return nil, err
	}
	given, err := top.External(env)
	return value.NewDict(top.Resolved, given), err
}

// hostGrains asks the host for a grain only when pillar reads it.
func (s *session) hostGrains(names []string) *value.Dict {
	grains := value.NewDict()
	for _, name := range names {
		grains.SetLazy(name, func() any {
			grain, err := s.peer.Call(s.ctx, "grain", value.NewDict("name", name))
			if err != nil {
				value.Abort(err)
			}
			return grain
		})
	}
	return grains
}
