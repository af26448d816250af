// Package alias manages the mail aliases of /etc/aliases.
package alias

import (
	"errors"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
	"formula/states/internal/shared/utility"
)

type absentState struct {
	Name string `arg:",required"`
}

type presentState struct {
	Name   string   `arg:",required"`
	Target []string `arg:",required"`
}

type aliasCall struct {
	Alias string `arg:",required"`
}

type targetCall struct {
	Alias  string   `arg:",required"`
	Target []string `arg:",required"`
}

func init() {
	states.Register(states.Spec[presentState]{
		Name:    "alias.present",
		Doc:     "Sends the mail for a name to other addresses.",
		Check:   checkPresent,
		Manages: manages[presentState],
	})
	states.Register(states.Spec[absentState]{
		Name:    "alias.absent",
		Doc:     "Removes a mail alias.",
		Check:   checkAbsent,
		Manages: manages[absentState],
	})
	states.RegisterFunction("aliases.list_aliases", "Returns the target of each alias.", listAliases).Outputter = "yaml"
	for _, function := range []*states.Function{
		states.RegisterFunction("aliases.get_target", "Returns the target of an alias.", getTarget),
		states.RegisterFunction("aliases.has_target", "Says whether an alias has a target.", hasTarget),
		states.RegisterAction("aliases.set_target", "Sets the target of an alias.", setTarget),
		states.RegisterAction("aliases.rm_alias", "Removes an alias.", removeAlias),
	} {
		function.Outputter = "txt"
	}
}

func path(env *states.Env) string {
	for _, settings := range []*value.Dict{env.Opts, env.Grains, env.Pillar} {
		if path := settings.Text("aliases.file"); path != "" {
			return path
		}
	}
	return "/etc/aliases"
}

func manages[A any](env *states.Env, _ *A) states.Managed {
	return states.ManagesPath(path(env), states.EditedFile)
}

type aliases struct {
	*table
	file *textfile.File
}

func read(env *states.Env) (aliases, error) {
	file, err := textfile.Read(env.Host, path(env))
	if err != nil {
		return aliases{table: parse("")}, err
	}
	return aliases{parse(file.Text), file}, nil
}

// set writes an alias, or with no target removes it, and has the mail server rebuild its index.
func (a aliases) set(env *states.Env, w host.Writer, name, target string) error {
	text := a.with(name, target)
	if !a.file.Differs(text) {
		return nil
	}
	if err := a.file.Save(w, text); err != nil || w.Which("newaliases") == "" {
		return err
	}
	_, err := utility.Named("newaliases").Do(env, w)
	if err != nil {
		// With the old text back, the next run tries again, where it would find nothing to do.
		return errors.Join(err, w.WriteFile(a.file.Path, a.file.Content(), host.Attributes{}))
	}
	return nil
}

// joinTargets also checks that the alias can be written as one entry.
func joinTargets(name string, targets []string) (string, error) {
	target := strings.TrimSpace(strings.Join(targets, ", "))
	switch {
	case name == "":
		return "", errors.New("alias can not be an empty string")
	case target == "" || target[0] == '#':
		return "", errors.New("target can not be an empty string")
	case strings.ContainsAny(name+target, "\r\n"):
		return "", errors.New("An alias and its target must be on one line")
	}
	return target, nil
}

func checkPresent(env *states.Env, a *presentState) (states.Plan, error) {
	target, err := joinTargets(a.Name, a.Target)
	if err != nil {
		return states.Plan{}, err
	}
	current, err := read(env)
	if err != nil || current.has(a.Name, target) {
		return states.Settled("Alias %s already present", a.Name), err
	}
	subject := a.Name + " -> " + target
	return current.plan(env, a.Name, target, "Alias "+subject+" is set to be added", "Set email alias "+subject), nil
}

func checkAbsent(env *states.Env, a *absentState) (states.Plan, error) {
	current, err := read(env)
	if err != nil || len(current.find(a.Name)) == 0 {
		return states.Settled("Alias %s already absent", a.Name), err
	}
	return current.plan(env, a.Name, "", "Alias "+a.Name+" is set to be removed", "Removed alias "+a.Name), nil
}

func (a aliases) plan(env *states.Env, name, target, prediction, done string) states.Plan {
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		if err := a.set(env, w, name, target); err != nil {
			return states.Result{}, fmt.Errorf("Failed to change alias %s: %w", name, err)
		}
		result := states.Changed(value.NewDict("alias", name), "%s", done)
		// Putting the file back would not rebuild the index. A target that is a command may hold a secret.
		if old := a.target(name); w.Which("newaliases") != "" && !strings.Contains(old+target, "|") {
			result.Reversals = []states.Reversal{
				{Subject: "mail alias " + name, Before: declare(name, old), After: declare(name, target)},
			}
		}
		return result, nil
	})
}

func declare(name, target string) states.Declaration {
	if target == "" {
		return states.Declaration{State: "alias.absent", Args: value.NewDict("name", name)}
	}
	return states.Declaration{State: "alias.present", Args: value.NewDict("name", name, "target", target)}
}

func listAliases(env *states.Env, _ *states.NoArgs) (any, error) {
	current, err := read(env)
	targets := value.NewDict()
	for _, e := range current.entries {
		if !targets.Has(e.name) {
			targets.Set(e.name, e.target)
		}
	}
	return targets, err
}

func getTarget(env *states.Env, a *aliasCall) (any, error) {
	current, err := read(env)
	return current.target(a.Alias), err
}

func hasTarget(env *states.Env, a *targetCall) (any, error) {
	target, err := joinTargets(a.Alias, a.Target)
	if err != nil {
		return nil, err
	}
	current, err := read(env)
	return current.has(a.Alias, target), err
}

func setTarget(env *states.Env, w host.Writer, a *targetCall) (any, error) {
	target, err := joinTargets(a.Alias, a.Target)
	if err != nil {
		return nil, err
	}
	current, err := read(env)
	if err != nil || current.has(a.Alias, target) {
		return true, err
	}
	return true, current.set(env, w, a.Alias, target)
}

func removeAlias(env *states.Env, w host.Writer, a *aliasCall) (any, error) {
	current, err := read(env)
	if err != nil {
		return nil, err
	}
	return true, current.set(env, w, a.Alias, "")
}
