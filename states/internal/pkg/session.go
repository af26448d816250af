package pkg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"formula/states"
	"formula/states/internal/shared/tool"
)

// Resource is what the states of packages and of their repositories take turns on.
const Resource = "packages"

// session is a manager with the options of one call.
type session struct {
	manager
	env     *states.Env
	options *Options
}

// Family is "Debian" where packages are managed with apt, and "RedHat" where they are managed with dnf or yum.
func Family(env *states.Env) string {
	provider := env.Opts.Child("providers").Text("pkg")
	switch provider {
	case "aptpkg":
		return "Debian"
	case "yumpkg":
		return "RedHat"
	}
	return cmp.Or(provider, env.Grains.Text("os_family"))
}

// UnsupportedFamily is the error for any other Family.
func UnsupportedFamily(env *states.Env) error {
	return fmt.Errorf("formula manages packages with apt and dnf or yum, and does not support '%s'", Family(env))
}

func open(env *states.Env, o *Options) (*session, error) {
	tool.DropFalse(&o.Version, &o.Fromrepo, &o.Repo, &o.Debconf)
	switch Family(env) {
	case "Debian":
		silenceDebconf(env.Host)
		return &session{apt{env, o}, env, o}, nil
	case "RedHat":
		return &session{dnf{env, o}, env, o}, nil
	}
	return nil, UnsupportedFamily(env)
}

type inventoryKey struct{}

// inventory lists all packages once for all the states that change nothing.
func (s *session) inventory() (*inventory, error) {
	return states.Fact(s.env.Run, inventoryKey{}, s.list)
}

func (s *session) matcher() matcher {
	return matcher{compare: s.compare, ignoreEpoch: s.options.IgnoreEpoch}
}

// runState is what a run's package states share.
type runState struct {
	firstInstall sync.Once
	refreshDue   atomic.Bool
	changing     sync.Mutex // keeps a parallel call's packages out of another's changes
}

// wantsRefresh applies Salt's rule: unless a state says otherwise, the index is refreshed once in a run.
func (s *session) wantsRefresh() bool {
	run := states.Kept[runState](s.env.Run)
	run.firstInstall.Do(func() { run.refreshDue.Store(true) })
	return s.options.refreshOr(run.refreshDue.Load())
}

func (s *session) refreshIf(wanted bool) error {
	if !wanted {
		return nil
	}
	_, err := s.refreshNow()
	return err
}

func (s *session) refreshNow() (any, error) {
	states.Kept[runState](s.env.Run).refreshDue.Store(false)
	return s.refresh()
}

// RefreshIndex downloads the lists of packages that the repositories offer.
func RefreshIndex(env *states.Env) error {
	s, err := open(env, &Options{})
	if err != nil {
		return err
	}
	return s.refreshIf(true)
}

// track runs a change, and returns what the host had before and after it, even if it failed.
func (s *session) track(change func(now *inventory) error) (before, after *inventory, err error) {
	run := states.Kept[runState](s.env.Run)
	run.changing.Lock()
	defer run.changing.Unlock()
	before, err = s.inventory()
	if err != nil {
		return &inventory{}, &inventory{}, err
	}
	changeErr := change(before)
	after, err = s.uninterrupted().inventory() // a transaction outlasts an interruption, and its result is wanted
	if err != nil {
		after = before
	}
	return before, after, cmp.Or(changeErr, err)
}

// uninterrupted returns a session whose commands start even if the run is being stopped.
func (s *session) uninterrupted() *session {
	env := *s.env
	env.Context = context.WithoutCancel(env.Context)
	derived, _ := open(&env, s.options) // it has opened once
	return derived
}

// newer gives for each name the candidate that is later than all that is installed, or "".
func (s *session) newer(names []string) (map[string]string, error) {
	now, err := s.inventory()
	if err != nil {
		return nil, err
	}
	found, err := s.candidates(names)
	maps.DeleteFunc(found, func(name, candidate string) bool {
		return slices.ContainsFunc(now.installed[name], func(have string) bool { return s.compare(have, candidate) >= 0 })
	})
	return found, err
}
