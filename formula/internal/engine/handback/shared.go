package handback

import (
	"sync"

	"formula/jinja/value"
	"formula/states"
)

// sharedData remembers which pillar and grains the client has, so that they are sent only when they change.
type sharedData struct {
	sync.Mutex
	pillarsCompiled func() int64

	pillar     *value.Dict
	generation int64
	grains     *value.Dict
}

// call asks the client for something that depends on the run's pillar, grains, saltenv and test mode.
func (m *Modules) call(env *states.Env, method string, params *value.Dict) (*value.Dict, error) {
	s := &m.shared
	s.Lock()
	defer s.Unlock()
	run := value.NewDict("test", env.Test, "saltenv", env.Opts.Get("saltenv"), "pillarenv", env.Opts.Get("pillarenv"))
	if generation := s.pillarsCompiled(); s.pillar != env.Pillar || s.generation != generation {
		s.pillar, s.generation = env.Pillar, generation
		run.Set("pillar", env.Pillar)
	}
	if s.grains == nil || !value.Equal(s.grains, env.Grains) {
		s.grains = env.Grains.DeepCopy()
		run.Set("grains", s.grains)
	}
	params.Set("run", run)
	answer, err := m.ask(env, method, params)
	if err != nil { // the message may never have been sent
		s.pillar, s.grains = nil, nil
	}
	return answer, err
}
