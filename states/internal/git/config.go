package git

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/tool"
)

// scope says whose configuration is meant. States name the repository repo, and functions name it cwd.
type scope struct {
	Cwd  string
	Repo string
	Account
	Global        bool
	IgnoreRetcode bind.Ignored
}

type setting struct {
	Value    *string
	Multivar any
	scope
}

type selection struct {
	ValueRegex string
	scope
	All bool
}

type setState struct {
	Name string `arg:",required"`
	setting
}

type unsetState struct {
	Name string `arg:",required"`
	selection
}

type setArgs struct {
	Key string `arg:",required"`
	setting
	Add bool
}

type selectArgs struct {
	Key string `arg:",required"`
	selection
}

type getArgs struct {
	Key string `arg:",required"`
	scope
	All bool
}

func init() {
	states.Register(states.Spec[setState]{
		Name:    "git.config_set",
		Doc:     "Keeps a git setting at a value, or at several.",
		Check:   checkSet,
		Manages: func(_ *states.Env, a *setState) states.Managed { return a.manages() },
	})
	states.Register(states.Spec[unsetState]{
		Name:    "git.config_unset",
		Doc:     "Keeps the git settings that match a pattern unset.",
		Check:   checkUnset,
		Manages: func(_ *states.Env, a *unsetState) states.Managed { return a.manages() },
	})
	states.RegisterFunction("git.config_get", "Returns a git setting, or None.", configGet)
	for _, name := range []string{"git.config_get_regexp", "git.config_get_regex"} {
		states.RegisterFunction(name, "Returns the git settings whose keys match a pattern.",
			func(env *states.Env, a *selectArgs) (any, error) { return a.matches(env, a.Key) })
	}
	states.RegisterAction("git.config_set", "Changes a git setting, and returns its values.", configSet)
	states.RegisterAction("git.config_unset", "Removes a git setting.",
		func(env *states.Env, w host.Writer, a *selectArgs) (any, error) { return true, a.unset(env, w, a.Key) })
}

func configGet(env *states.Env, a *getArgs) (any, error) {
	values, err := a.values(env, a.Key)
	if a.All || values == nil {
		return listOrNone(values), err
	}
	return values[len(values)-1], err
}

func configSet(env *states.Env, w host.Writer, a *setArgs) (any, error) {
	if err := a.store(env, w, a.Key, a.Add); err != nil {
		return nil, err
	}
	values, err := a.values(env, a.Key)
	return listOrNone(values), err
}

// manages makes parallel states take turns, since git fails when it finds the file locked.
func (s *scope) manages() states.Managed {
	managed := states.ManagesResource("git settings")
	folder := cmp.Or(s.Repo, s.Cwd)
	if !s.Global && folder != "" {
		managed.Paths = []states.Path{{Name: filepath.Join(folder, ".git", "config")}}
	}
	return managed
}

func listOrNone(values []string) any {
	if values == nil {
		return nil
	}
	return value.ListOf(values)
}

// config runs git config, and returns the entries that it printed. Asking for a key that is not set is no error.
func (s *scope) config(env *states.Env, run host.Runner, action string, operands ...string) ([]string, error) {
	repo := repository{env: env, dir: home.Expand(env, cmp.Or(s.Repo, s.Cwd)), Access: Access{Account: s.Account}}
	level := "--local"
	if s.Global {
		repo.dir = ""
		level = "--global"
	} else if repo.dir == "" {
		return nil, errors.New("Non-global config options require the 'repo' argument to be set")
	}
	exit, err := repo.try(run, nil, slices.Concat([]string{"config", level, "--null", action, "--"}, operands)...)
	if exit.Code == 1 && exit.Stderr == "" && strings.HasPrefix(action, "--get") {
		return nil, err
	}
	entries := strings.Split(exit.Stdout, "\x00")
	return entries[:len(entries)-1], failure(exit, err)
}

func (s *scope) values(env *states.Env, key string) ([]string, error) {
	return s.config(env, env.Host.Ask, "--get-all", key)
}

func (s *setting) wanted() ([]string, error) {
	if (s.Value == nil) == (s.Multivar == nil) {
		return nil, errors.New("Only one of 'value' and 'multivar' is permitted")
	}
	if s.Value != nil {
		return []string{*s.Value}, nil
	}
	if text, ok := value.AsText(s.Multivar); ok {
		return strings.Split(text, ","), nil
	}
	return tool.CommaList(s.Multivar), nil
}

func (s *setting) store(env *states.Env, w host.Writer, key string, add bool) error {
	wanted, err := s.wanted()
	for i, text := range wanted {
		action := "--add"
		if i == 0 && !add {
			action = "--replace-all"
		}
		if _, err := s.config(env, w.Run, action, key, text); err != nil {
			return err
		}
	}
	return err
}

func checkSet(env *states.Env, a *setState) (plan states.Plan, err error) {
	wanted, err := a.wanted()
	if err != nil {
		return plan, err
	}
	now, err := a.values(env, a.Name)
	if err != nil {
		return plan, err
	}
	subject := "'" + a.Name + "'"
	shown := value.Repr(value.ListOf(wanted))
	verb := "set to"
	if a.Global {
		subject = "Global key " + subject
	}
	if a.Value != nil {
		shown = "'" + *a.Value + "'"
	}
	if slices.Equal(now, wanted) {
		return states.Settled("%s is already set to %s", subject, shown), nil
	}
	if now == nil {
		verb = "added as"
	}
	change := value.NewDict("old", listOrNone(now), "new", value.ListOf(wanted))
	prediction := fmt.Sprintf("%s would be %s %s", subject, verb, shown)
	return states.Predict(prediction, change, func(w host.Writer) (states.Result, error) {
		if err := a.store(env, w, a.Name, false); err != nil {
			return states.Result{}, fmt.Errorf("Failed to set '%s': %w", a.Name, err)
		}
		return states.Changed(value.NewDict(a.Name, change), "%s was %s %s", subject, verb, shown), nil
	}), nil
}

func (s *selection) operands(key string) []string {
	return append([]string{key}, tool.FlagIf(s.ValueRegex != "", s.ValueRegex)...)
}

func (s *selection) matches(env *states.Env, pattern string) (*value.Dict, error) {
	entries, err := s.config(env, env.Host.Ask, "--get-regexp", s.operands(pattern)...)
	found := value.NewDict()
	for _, entry := range entries {
		key, text, _ := strings.Cut(entry, "\n")
		found.Set(key, value.NewList(append(value.OneOrMany(found.Get(key)), text)...))
	}
	return found, err
}

func (s *selection) unset(env *states.Env, w host.Writer, key string) error {
	action := "--unset"
	if s.All {
		action = "--unset-all"
	}
	_, err := s.config(env, w.Run, action, s.operands(key)...)
	return err
}

func checkUnset(env *states.Env, a *unsetState) (states.Plan, error) {
	found, err := a.matches(env, "^"+strings.TrimRight(strings.TrimLeft(a.Name, "^"), "$")+"$")
	if err != nil || found.Len() == 0 {
		return states.Settled("No matching keys are set"), err
	}
	for key, values := range found.All() {
		if len(value.OneOrMany(values)) > 1 && !a.All {
			return states.Plan{}, fmt.Errorf("Multivar(s) matched by the key expression "+
				"(set 'all' to True to force removal): %s", key)
		}
	}
	prediction := fmt.Sprintf("%d key(s) would have value(s) unset", found.Len())
	return states.Predict(prediction, found, func(w host.Writer) (states.Result, error) {
		result := states.Changed(value.NewDict(), "Value(s) successfully unset")
		for _, key := range found.Names() {
			if err := a.unset(env, w, key); err != nil {
				return result, err
			}
			result.Changes.Set(key, found.Get(key))
		}
		return result, nil
	}), nil
}
