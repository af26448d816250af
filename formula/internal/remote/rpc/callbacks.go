package rpc

import (
	"errors"
	"fmt"

	"formula/formula/internal/input/top"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
)

// askDict calls the client for a map.
func (s *server) askDict(method string, params *value.Dict) (*value.Dict, error) {
	answer, err := s.peer.Call(s.ctx, method, params)
	dict, ok := answer.(*value.Dict)
	if err == nil && !ok {
		err = fmt.Errorf("the answer to %s is a %s, not a map", method, value.TypeName(answer))
	}
	return dict, err
}

func (s *server) askPillar(env *states.Env, request states.PillarRequest) (*value.Dict, error) {
	defer s.pillarsCompiled.Add(1)
	pillar, err := s.askDict("pillar", value.NewDict(
		"pillarenv", request.Pillarenv, "saltenv", request.Saltenv, "override", request.Override,
		"grains", value.ListOf(env.Grains.Names())))
	if pillar.Has("_errors") {
		err = errors.New("the pillar did not compile")
	}
	return pillar, err
}

// fixedPillar stands in for a client that gave its pillar and serves none.
func fixedPillar(given *value.Dict) func(*states.Env, states.PillarRequest) (*value.Dict, error) {
	return func(env *states.Env, request states.PillarRequest) (*value.Dict, error) {
		if request.Pillarenv != "" && request.Pillarenv != env.Opts.Text("pillarenv") {
			return nil, errors.New("pillarenv needs a client that serves pillar")
		}
		pillar := given.DeepCopy()
		merge.Update(pillar, request.Override.DeepCopy(), env.Opts.Flag("pillar_merge_lists"))
		return pillar, nil
	}
}

func (s *server) askMine(target, function, targetType string) (*value.Dict, error) {
	return s.askDict("mine", value.NewDict("target", target, "function", function, "target_type", targetType))
}

func (s *server) askRunner(name string, args value.Args) (any, error) {
	params := value.NewDict("function", name, "args", value.NewList(args.Positional...), "kwargs", args.Keywords)
	return s.peer.Call(s.ctx, "runner", params)
}

// askTops is the master_tops setting. It is asked for when first read, since a master may take long over it.
func (s *server) askTops() any {
	tops, err := s.askDict("tops", value.NewDict())
	if err != nil {
		value.Abort(fmt.Errorf("master_tops: %w", err))
	}
	return value.NewDict(top.Resolved, tops)
}

// clientGrains is a states.Sources whose grains the client reloads.
type clientGrains struct {
	states.Sources
	server *server
}

func (c clientGrains) RefreshGrains(env *states.Env) error {
	grains, err := c.server.askDict("grains", value.NewDict())
	if err == nil {
		env.Grains.Clear()
		env.Grains.Update(grains)
	}
	return err
}
