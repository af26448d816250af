package selinux

import (
	"cmp"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

const (
	configPath = "/etc/selinux/config"

	enforcing  = "Enforcing"
	permissive = "Permissive"
	disabled   = "Disabled"
)

func init() {
	states.Register(states.Spec[nameState]{
		Name:  "selinux.mode",
		Doc:   "Sets SELinux's mode at boot. It does not switch the running kernel.",
		Check: checkMode,
		Manages: func(*states.Env, *nameState) states.Managed {
			return states.ManagesPath(configPath, states.EditedFile)
		},
	})
	needSemanage(
		states.RegisterFunction("selinux.getenforce", "Returns the mode of the running kernel.",
			func(env *states.Env, _ *states.NoArgs) (any, error) { return runningMode(env.Host), nil }),
		states.RegisterFunction("selinux.getconfig", "Returns the mode at boot.", getConfig),
	)
}

func runningMode(r host.Reader) string {
	content, err := r.ReadFile("/sys/fs/selinux/enforce")
	switch {
	case err != nil:
		return disabled
	case strings.TrimSpace(string(content)) == "0":
		return permissive
	}
	return enforcing
}

// modeNamed returns "" for text that names no mode. YAML makes booleans of on and off.
func modeNamed(text string) string {
	switch text = strings.ToLower(text); {
	case strings.HasPrefix(text, "d"):
		return disabled
	case strings.HasPrefix(text, "e") || onOff(text) == "on":
		return enforcing
	case strings.HasPrefix(text, "p") || onOff(text) == "off":
		return permissive
	}
	return ""
}

// setting returns a value of the configuration file, or "".
func setting(config *textfile.File, key string) string {
	for line := range strings.Lines(config.Text) {
		if text, found := strings.CutPrefix(strings.TrimSpace(line), key+"="); found {
			return strings.TrimSpace(text)
		}
	}
	return ""
}

func getConfig(env *states.Env, _ *states.NoArgs) (any, error) {
	config, err := textfile.Read(env.Host, configPath)
	if err != nil || setting(config, "SELINUX") == "" {
		return nil, err
	}
	return modeNamed(setting(config, "SELINUX")), nil
}

func withMode(text, mode string) string {
	wanted := "SELINUX=" + strings.ToLower(mode)
	lines := textfile.Lines(text)
	found := false
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "SELINUX=") {
			lines[i], found = wanted+"\n", true
		}
	}
	if !found {
		return textfile.Append(text, wanted)
	}
	return strings.Join(lines, "")
}

func checkMode(env *states.Env, a *nameState) (states.Plan, error) {
	wanted, running := modeNamed(a.Name), runningMode(env.Host)
	if wanted == "" {
		return states.Plan{}, fmt.Errorf("%s is not an accepted mode", a.Name)
	}
	if wanted != running && wanted != disabled && running != disabled {
		return states.Plan{}, fmt.Errorf(
			"Switching the running kernel from %s to %s is not supported; run setenforce first",
			running, wanted)
	}
	config, err := textfile.Read(env.Host, configPath)
	if err != nil {
		return states.Plan{}, err
	}
	var unmet error
	if running == disabled && wanted != disabled {
		unmet = fmt.Errorf("Failed to set SELinux to %s mode: it is disabled until the host boots with it", wanted)
	}
	saved := cmp.Or(modeNamed(setting(config, "SELINUX")), disabled)
	switch {
	case saved == wanted && running != wanted && unmet == nil:
		return states.Settled("SELinux will be disabled at the next boot"), nil
	case saved == wanted || !config.Exists():
		return states.Settled("SELinux is already in %s mode", wanted), unmet
	}
	changes := value.NewDict("old", saved, "new", wanted)
	prediction := "SELinux mode is set to be changed to " + wanted
	return states.Predict(prediction, changes, func(w host.Writer) (states.Result, error) {
		if err := config.Save(w, withMode(config.Text, wanted)); err != nil {
			return states.Result{}, err
		}
		return states.Changed(changes, "SELinux has been set to %s mode", wanted), unmet
	}), nil
}
