package gem

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
)

// subject is a gem or a source, and the Ruby that it belongs to.
type subject struct {
	Name   string `arg:",required"`
	Ruby   string
	User   string
	GemBin string
}

func (s *subject) client() client { return client{s.Ruby, s.User, s.GemBin} }

type installedArgs struct {
	subject
	installOptions
}

func init() {
	register("gem.installed", "Keeps a Ruby gem installed, at a version if one is given.", checkInstalled)
	register("gem.removed", "Keeps a Ruby gem uninstalled.", checkRemoved)
	register("gem.sources_add", "Keeps an address among the sources of gems.", checkSourceAdded)
	register("gem.sources_remove", "Keeps an address out of the sources of gems.", checkSourceRemoved)
}

func register[A any](name, doc string, check func(*states.Env, *A) (states.Plan, error)) {
	states.Register(states.Spec[A]{
		Name:    name,
		Doc:     doc,
		Check:   check,
		Manages: func(*states.Env, *A) states.Managed { return states.ManagesResource("gems") },
	})
}

// isMet leaves any requirement but a plain version, such as "~> 2.1", for gem to judge.
func (a *installedArgs) isMet(env *states.Env) (bool, error) {
	versions, err := a.client().versions(env, a.Name)
	switch {
	case err != nil || len(versions) == 0:
		return false, err
	case a.Version == "" || slices.Contains(versions, a.Version):
		return true, nil
	}
	exit, err := a.client().try(env, env.Host.Ask, nil, "list", "--installed", "--exact", a.Name, "--version", a.Version)
	return exit.Code == 0, err
}

func checkInstalled(env *states.Env, a *installedArgs) (states.Plan, error) {
	tool.DropFalse(&a.Version)
	isMet, err := a.isMet(env)
	switch {
	case isMet && strings.ContainsAny(a.Version, "<>"):
		return states.Settled("Installed Gem meets version requirements."), err
	case isMet || err != nil:
		return states.Settled("Gem is already installed."), err
	}
	comment := "The gem " + a.Name + " would have been installed"
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		if _, err := a.install(env, w, a.client(), a.Name); err != nil {
			return states.Result{}, fmt.Errorf("Could not install gem. %w", err)
		}
		return states.Changed(value.NewDict(a.Name, "Installed"), "Gem was successfully installed"), nil
	}), checkNames(a.Name)
}

// removable leaves out the default version, which is a part of Ruby.
func (s *subject) removable(env *states.Env) ([]string, error) {
	versions, err := s.client().versions(env, s.Name)
	return slices.DeleteFunc(versions, func(version string) bool { return strings.HasPrefix(version, "default:") }), err
}

func checkRemoved(env *states.Env, a *subject) (states.Plan, error) {
	versions, err := a.removable(env)
	if err != nil || len(versions) == 0 {
		return states.Settled("Gem is not installed."), err
	}
	comment := "The gem " + a.Name + " would have been removed"
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		words, err := a.client().uninstall(env, w, a.Name)
		if err == nil {
			versions, err = a.removable(env)
		}
		if err == nil && len(versions) > 0 { // gem passes over those of the system's packages, and reports success
			err = errors.New(words)
		}
		if err != nil {
			return states.Result{}, fmt.Errorf("Could not remove gem. %w", err)
		}
		return states.Changed(value.NewDict(a.Name, "Removed"), "Gem was successfully removed."), nil
	}), nil
}

// listedAs gives a source's address as gem has it, with or without a final slash, or "" if gem lacks it.
func (s *subject) listedAs(env *states.Env) (string, error) {
	addresses, err := s.client().sources(env)
	for _, address := range addresses {
		if strings.TrimSuffix(address, "/") == strings.TrimSuffix(s.Name, "/") {
			return address, err
		}
	}
	return "", err
}

func checkSourceAdded(env *states.Env, a *subject) (states.Plan, error) {
	address, err := a.listedAs(env)
	if err != nil || address != "" {
		return states.Settled("Gem source is already added."), err
	}
	shown := source.Redact(a.Name)
	comment := "The gem source " + shown + " would have been added."
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		if _, err := a.client().run(env, w.Run, nil, "sources", "--add", a.Name); err != nil {
			return states.Result{}, fmt.Errorf("Could not add gem source. %w", err)
		}
		return states.Changed(value.NewDict(shown, "Installed"), "Gem source was successfully added."), nil
	}), nil
}

func checkSourceRemoved(env *states.Env, a *subject) (states.Plan, error) {
	address, err := a.listedAs(env)
	if err != nil || address == "" {
		return states.Settled("Gem source is already removed."), err
	}
	return states.Predict("The gem source would have been removed.", nil, func(w host.Writer) (states.Result, error) {
		if _, err := a.client().run(env, w.Run, nil, "sources", "--remove", address); err != nil {
			return states.Result{}, fmt.Errorf("Could not remove gem source. %w", err)
		}
		changes := value.NewDict(source.Redact(a.Name), "Removed")
		return states.Changed(changes, "Gem source was successfully removed."), nil
	}), nil
}
