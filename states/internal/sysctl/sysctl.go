// Package sysctl reads and sets kernel parameters, and keeps them across a restart.
package sysctl

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

const newFileHeading = "#\n# Kernel sysctl configuration\n#\n"

type getCall struct {
	Name string `arg:",required"`
}

type assignment struct {
	getCall
	Value any `arg:",required"`
}

type persistence struct {
	assignment
	Config string
}

type showCall struct{ ConfigFile any }

func init() {
	states.Register(states.Spec[persistence]{Name: "sysctl.present", Doc: "Sets a kernel parameter now and in a configuration file.", Check: checkPresent})
	states.RegisterFunction("sysctl.get", "Returns a kernel parameter.", func(env *states.Env, a *getCall) (any, error) {
		setting, err := get(env, a.Name)
		if err != nil {
			return err.Error(), nil // templates probe for parameters that may not exist
		}
		return setting, nil
	})
	states.RegisterFunction("sysctl.show", "Returns all kernel parameters, or those of a file.", show)
	states.RegisterFunction("sysctl.default_config", "Returns the file that parameters are kept in.", func(*states.Env, *states.NoArgs) (any, error) {
		return defaultConfig(), nil
	})
	states.RegisterFunction("sysctl.assign", "Sets a kernel parameter until the next restart.", func(env *states.Env, a *assignment) (any, error) {
		return value.NewDict(a.Name, value.Str(a.Value)), a.assign(env)
	})
	states.RegisterFunction("sysctl.persist", "Sets a kernel parameter now and in a configuration file.", func(env *states.Env, a *persistence) (any, error) {
		plan, err := checkPresent(env, a)
		if err != nil || plan.Apply == nil {
			return "Already set", err
		}
		_, err = plan.Apply(env.Writer())
		return "Updated", err
	})
}

func defaultConfig() string {
	if host.BootedWithSystemd() {
		return "/etc/sysctl.d/99-salt.conf"
	}
	return "/etc/sysctl.conf"
}

func get(env *states.Env, name string) (string, error) {
	out, err := env.Host.Output(env.Context, "sysctl", "-n", name)
	return strings.TrimSpace(out), err
}

func (a *assignment) assign(env *states.Env) error {
	defer env.Run.HostChanged()
	exit, err := env.Host.Ask(env.Context, host.Command{Argv: []string{"sysctl", "-w", a.Name + "=" + value.Str(a.Value)}})
	// Some versions exit with 0 after refusing a value. None echoes a value that it refused without a complaint.
	if err == nil && (exit.Code != 0 || exit.Stderr != "" || !strings.Contains(exit.Stdout, "=")) {
		err = fmt.Errorf("sysctl -w failed: %s", strings.TrimSpace(cmp.Or(exit.Stderr, exit.Stdout)))
	}
	return err
}

func splitSetting(line string) (name, setting string, ok bool) {
	name, setting, ok = strings.Cut(line, "=")
	name = strings.TrimSpace(name)
	return name, strings.TrimSpace(setting), ok && name != "" && name[0] != '#' && name[0] != ';'
}

func show(env *states.Env, a *showCall) (any, error) {
	var text string
	if value.Truth(a.ConfigFile) {
		file, err := textfile.Read(env.Host, value.Str(a.ConfigFile))
		if err != nil {
			return nil, err
		}
		text = file.Text
	} else {
		// Its status is ignored, since some parameters cannot be read even by root.
		exit, err := env.Host.Ask(env.Context, host.Command{Argv: []string{"sysctl", "-a"}})
		if err != nil {
			return nil, err
		}
		text = exit.Stdout
	}
	settings := value.NewDict()
	for line := range strings.Lines(text) {
		if name, setting, ok := splitSetting(line); ok {
			settings.Set(name, setting)
		}
	}
	return settings, nil
}

func sameWords(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

// withSetting corrects each line of the parameter, or else adds one.
func withSetting(text, name, setting string) (edited string, listed bool) {
	lines := textfile.Lines(text)
	for i, line := range lines {
		if key, current, ok := splitSetting(line); ok && key == name {
			if listed = true; !sameWords(current, setting) {
				lines[i] = name + " = " + setting + textfile.Ending(line)
			}
		}
	}
	if !listed {
		return textfile.Append(text, name+" = "+setting), false
	}
	return strings.Join(lines, ""), true
}

func checkPresent(env *states.Env, a *persistence) (states.Plan, error) {
	setting := value.Str(a.Value)
	if strings.HasPrefix(a.Name, "-") || strings.ContainsAny(a.Name, "=\n") || strings.Contains(setting, "\n") {
		return states.Plan{}, errors.New("a kernel parameter's name cannot start with - or hold =, and its value must be one line")
	}
	file, err := textfile.Read(env.Host, cmp.Or(a.Config, defaultConfig()))
	if err != nil {
		return states.Plan{}, err
	}
	text, listed := withSetting(file.Text, a.Name, setting)
	if !file.Exists() {
		text = newFileHeading + text
	}
	running, unknown := get(env, a.Name)
	inEffect := unknown == nil && sameWords(running, setting)
	prediction := "Sysctl option %s would be changed to %s"
	switch {
	case inEffect && !file.Differs(text):
		return states.Settled("Sysctl value %s = %s is already set", a.Name, setting), nil
	case inEffect && !listed:
		prediction = "Sysctl value is currently set on the running system but not in a config file. Sysctl option %s set to be changed to %s in config file."
	case !listed:
		prediction = "Sysctl option %s set to be changed to %s"
	}
	return states.Predict(fmt.Sprintf(prediction, a.Name, setting), nil, func(w host.Writer) (states.Result, error) {
		err := w.MakeDirs(filepath.Dir(file.Path), host.Attributes{})
		if err = cmp.Or(err, file.Save(w, text)); err == nil {
			err = a.assign(env)
		}
		if err != nil {
			return states.Result{}, fmt.Errorf("Failed to set %s to %s: %w", a.Name, setting, err)
		}
		return states.Changed(value.NewDict(a.Name, a.Value), "Updated sysctl value %s = %s", a.Name, setting), nil
	}), nil
}
