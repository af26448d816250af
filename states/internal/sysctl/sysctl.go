// Package sysctl reads and sets kernel parameters, and keeps them across a restart.
package sysctl

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
	"formula/states/internal/shared/tool"
)

const newFileHeading = "#\n# Kernel sysctl configuration\n#\n"

var errBadName = errors.New("a kernel parameter's name cannot start with - or hold =")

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

type presentState struct {
	persistence
	Persist bool `default:"true"` // Salt has no such argument; without it, no file is written
}

type showCall struct{ ConfigFile any }

func init() {
	states.Register(states.Spec[presentState]{
		Name:    "sysctl.present",
		Doc:     "Sets a kernel parameter now and in a configuration file.",
		Check:   checkPresent,
		Manages: manages,
	})
	states.RegisterFunction("sysctl.get", "Returns a kernel parameter.", callGet)
	states.RegisterFunction("sysctl.show", "Returns all kernel parameters, or those of a file.", show)
	states.RegisterFunction("sysctl.default_config", "Returns the file that parameters are kept in.", callDefaultConfig)
	states.RegisterAction("sysctl.assign", "Sets a kernel parameter until the next restart.", callAssign)
	states.RegisterAction("sysctl.persist", "Sets a kernel parameter now and in a configuration file.", callPersist)
}

// manages names the default file only during a run, since only the host knows which that is.
func manages(env *states.Env, a *presentState) states.Managed {
	managed := states.ManagesResource("kernel parameters")
	config := a.Config
	if config == "" && env.Requisites != nil {
		config = defaultConfig(env)
	}
	if config != "" {
		managed.Paths = []states.Path{{Name: config, Use: states.EditedFile}}
	}
	return managed
}

func callGet(env *states.Env, a *getCall) (any, error) {
	setting, err := get(env, a.Name)
	if err != nil {
		return err.Error(), nil // templates probe for parameters that may not exist
	}
	return setting, nil
}

func callDefaultConfig(env *states.Env, _ *states.NoArgs) (any, error) {
	return defaultConfig(env), nil
}

func callAssign(env *states.Env, w host.Writer, a *assignment) (any, error) {
	return value.NewDict(a.Name, value.Str(a.Value)), a.assign(env, w)
}

func callPersist(env *states.Env, w host.Writer, a *persistence) (any, error) {
	plan, err := checkPresent(env, &presentState{persistence: *a, Persist: true})
	if err != nil || plan.Apply == nil {
		return "Already set", err
	}
	_, err = plan.Apply(w)
	return "Updated", err
}

func defaultConfig(env *states.Env) string {
	if env.Host.BootedWithSystemd() {
		return "/etc/sysctl.d/99-salt.conf"
	}
	return "/etc/sysctl.conf"
}

func get(env *states.Env, name string) (string, error) {
	if strings.HasPrefix(name, "-") || strings.Contains(name, "=") { // sysctl would take it for an order to write
		return "", errBadName
	}
	if path := pathOf(name); filepath.IsLocal(path) && tool.IsStock(env.Host, "sysctl") {
		if content, err := env.Host.ReadFile("/proc/sys/" + path); err == nil { // sysctl words any failure
			return strings.TrimSpace(string(content)), nil
		}
	}
	out, err := env.Host.Output(env.Context, "sysctl", "-n", name)
	return strings.TrimSpace(out), err
}

func (a *assignment) assign(env *states.Env, w host.Writer) error {
	exit, err := w.Run(env.Context, host.Command{Argv: []string{"sysctl", "-w", a.Name + "=" + value.Str(a.Value)}})
	// Some versions exit with 0 after refusing a value. None echoes a value that it refused without a complaint.
	if err == nil && (exit.Code != 0 || exit.Stderr != "" || !strings.Contains(exit.Stdout, "=")) {
		err = fmt.Errorf("sysctl -w failed: %s", strings.TrimSpace(cmp.Or(exit.Stderr, exit.Stdout)))
	}
	return err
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

func checkPresent(env *states.Env, a *presentState) (states.Plan, error) {
	setting := value.Str(a.Value)
	if strings.HasPrefix(a.Name, "-") || strings.ContainsAny(a.Name, "=\n") {
		return states.Plan{}, errBadName
	}
	if a.Persist && strings.Contains(setting, "\n") {
		return states.Plan{}, errors.New("a kernel parameter's value must be one line")
	}
	file, err := textfile.Read(env.Host, cmp.Or(a.Config, defaultConfig(env)))
	if err != nil {
		return states.Plan{}, err
	}
	text, listed := withSetting(file.Text, a.Name, setting)
	if !file.Exists() {
		text = newFileHeading + text
	}
	mustSave := a.Persist && file.Differs(text)
	running, unknown := get(env, a.Name)
	inEffect := unknown == nil && sameValue(running, setting)
	prediction := "Sysctl option %s would be changed to %s"
	switch {
	case inEffect && !mustSave:
		return states.Settled("Sysctl value %s = %s is already set", a.Name, setting), nil
	case inEffect && !listed:
		prediction = "Sysctl value is currently set on the running system but not in a config file. " +
			"Sysctl option %s set to be changed to %s in config file."
	case !listed:
		prediction = "Sysctl option %s set to be changed to %s"
	}
	return states.Predict(fmt.Sprintf(prediction, a.Name, setting), nil, func(w host.Writer) (states.Result, error) {
		var err error
		if mustSave {
			err = cmp.Or(w.MakeDirs(filepath.Dir(file.Path), host.Attributes{}), file.Save(w, text))
		}
		if err == nil {
			err = a.assign(env, w)
		}
		if err != nil {
			return states.Result{}, fmt.Errorf("Failed to set %s to %s: %w", a.Name, setting, err)
		}
		result := states.Changed(value.NewDict(a.Name, a.Value), "Updated sysctl value %s = %s", a.Name, setting)
		if unknown == nil {
			result.Reversals = reversal(a.Name, running, setting)
		}
		return result, nil
	}), nil
}

// reversal says how to put the running kernel's value back. The file is put back as any other is.
// A parameter that is a secret, such as tcp_fastopen_key, gets none, since a reversal is stored.
func reversal(name, before, after string) []states.Reversal {
	if strings.HasSuffix(name, "_key") || strings.HasSuffix(name, "secret") {
		return nil
	}
	declare := func(setting string) states.Declaration {
		args := value.NewDict("name", name, "value", setting, "persist", false)
		return states.Declaration{State: "sysctl.present", Args: args}
	}
	return []states.Reversal{{Subject: "kernel parameter " + name, Before: declare(before), After: declare(after)}}
}
