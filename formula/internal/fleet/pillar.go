package fleet

import (
	"context"

	"formula/formula/internal/engine"
	"formula/formula/internal/logging"
	"formula/jinja/value"
	"formula/states"
)

// servePillar compiles the host's pillar here. What went wrong is logged here too, since it may quote another host's secrets.
func (s *session) servePillar(_ context.Context, params *value.Dict) (any, error) {
	opts := s.Opts.Copy()
	opts.Set("id", s.host.ID)
	env, err := engine.New(s.ctx, engine.Options{
		Opts: opts, Log: s.Log, Files: s.files, PillarFiles: s.PillarFiles, Run: &states.Run{Mine: s.askMine},
		Grains: s.hostGrains(value.Strs(value.OneOrMany(params.Get("grains")))), ExtraGrains: s.extraGrains(),
	})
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
