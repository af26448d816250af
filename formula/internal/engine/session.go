package engine

import (
	"errors"

	"formula/formula/internal/problem"
	"formula/jinja/value"
	"formula/states"
)

// Session is a host with its test mode, saltenv and pillar settled, ready to compile states.
type Session struct {
	Env *states.Env

	force bool
}

// Overrides are what one call changes about a run. The zero value changes nothing.
type Overrides struct {
	// Test, if nil, is left to the test key of the settings, the grains and the pillar, as in Salt.
	Test      *bool
	Saltenv   string
	Pillarenv string
	Pillar    *value.Dict // merged over the rest
	Settings  *value.Dict // laid over the run's opts
	// Force goes on with a pillar that did not compile.
	Force bool
}

// Resume makes a session of a run that is open already, as a function that a run calls needs. It leaves env as it is.
// If the pillar is at fault, it returns the session along with the problems.
func Resume(env *states.Env, o Overrides) (*Session, error) {
	if o.Saltenv != "" && env.Opts.Flag("lock_saltenv") && o.Saltenv != env.Opts.Text("saltenv") {
		return nil, errors.New("lock_saltenv is enabled, saltenv cannot be changed")
	}
	env = env.CalledFrom(states.FromState)
	env.Opts = env.Opts.Copy()
	env.Opts.Update(o.Settings)

	if o.Test != nil {
		env.Test = *o.Test
	} else if env.Opts.Flag("test") || env.Grains.Get("test") == true || env.Pillar.Get("test") == true {
		env.Test = true
	}
	env.Opts.Set("test", env.Test)

	if o.Saltenv != "" {
		env.Opts.Set("saltenv", o.Saltenv)
	}
	if o.Pillarenv == "" && env.Opts.Flag("pillarenv_from_saltenv") {
		o.Pillarenv = o.Saltenv
	}
	if o.Pillarenv != "" {
		env.Opts.Set("pillarenv", o.Pillarenv)
	}
	env.PillarRequest = states.PillarRequest{Pillarenv: o.Pillarenv, Saltenv: o.Saltenv, Override: o.Pillar}

	s := &Session{Env: env, force: o.Force}
	if o.Pillar.Len() > 0 || o.Pillarenv != "" {
		return s, s.compilePillar()
	}
	return s, s.checkPillar()
}

func (s *Session) compilePillar() error {
	pillar, err := s.Env.Sources.Pillar(s.Env, s.Env.PillarRequest)
	if err != nil && !pillar.Has("_errors") {
		return problem.List{problem.New(problem.Pillar, err)}
	}
	s.Env.Pillar = pillar
	s.Env.Opts.Set("pillar", pillar)
	return s.checkPillar()
}

// checkPillar reads the _errors key, which is how a pillar says that it is incomplete, whoever compiled it.
func (s *Session) checkPillar() error {
	if s.force {
		return nil
	}
	var problems problem.List
	for _, message := range value.Strs(value.OneOrMany(s.Env.Pillar.Get("_errors"))) {
		problems = append(problems, problem.New(problem.Pillar, errors.New(message)))
	}
	return problems.Err()
}
