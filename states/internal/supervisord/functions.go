package supervisord

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

type controlCall struct {
	Name string `default:"all"`
	client
}

type groupCall struct {
	Name string `arg:",required"`
	client
}

type updateCall struct {
	client
	Name string
}

type statusCall struct {
	Name string
	client
}

type expectationCall struct {
	Name          string `arg:",required"`
	ExpectedState string
	client
}

type customCall struct {
	Command string `arg:",required"`
	client
}

type optionsCall struct {
	Name     string `arg:",required"`
	ConfFile string
}

func init() {
	states.RegisterAction("supervisord.start", "Starts a program of Supervisor, or all.", control("start"))
	states.RegisterAction("supervisord.stop", "Stops a program of Supervisor, or all.", control("stop"))
	states.RegisterAction("supervisord.restart", "Restarts a program of Supervisor, or all.", control("restart"))
	states.RegisterAction("supervisord.add", "Activates a program that Supervisor has read.", onGroup("add"))
	states.RegisterAction("supervisord.remove", "Takes a stopped program out of Supervisor.", onGroup("remove"))
	states.RegisterAction("supervisord.reread", "Makes Supervisor read its configuration, and act on none of it.",
		func(env *states.Env, w host.Writer, c *client) (any, error) { return c.relay(env, w.Run, "reread") })
	states.RegisterAction("supervisord.update", "Makes Supervisor read its configuration, and act on it.", update)
	states.RegisterAction("supervisord.custom", "Runs any command of supervisorctl.", custom)
	states.RegisterFunction("supervisord.status", "Returns the state of each process of Supervisor.", describeStatus)
	states.RegisterFunction("supervisord.status_raw", "Returns the output of supervisorctl status.",
		func(env *states.Env, a *statusCall) (any, error) { return a.relay(env, env.Host.Ask, "status", a.Name) })
	states.RegisterFunction("supervisord.status_bool", "Says whether a process exists, or is in a state.", isInState)
	states.RegisterFunction("supervisord.options", "Returns a program's section of Supervisor's file.", options)
}

// relay returns supervisorctl's words. As in Salt, they hold "ERROR" if it failed.
func (c client) relay(env *states.Env, runner host.Runner, words ...string) (string, error) {
	exit, err := c.run(env, runner, changeTimeout, words...)
	env.Run.SetRetcode(exit.Code)
	if exit.Code != 0 && !strings.Contains(exit.Stdout, "ERROR") {
		return "ERROR: " + exit.Stdout + exit.Stderr, err
	}
	return exit.Stdout, err
}

func control(verb string) func(*states.Env, host.Writer, *controlCall) (any, error) {
	return func(env *states.Env, w host.Writer, a *controlCall) (any, error) {
		return a.relay(env, w.Run, verb, a.Name)
	}
}

func onGroup(verb string) func(*states.Env, host.Writer, *groupCall) (any, error) {
	return func(env *states.Env, w host.Writer, a *groupCall) (any, error) {
		return a.relay(env, w.Run, verb, groupOf(a.Name))
	}
}

func update(env *states.Env, w host.Writer, a *updateCall) (any, error) {
	return a.relay(env, w.Run, "update", groupOf(a.Name))
}

func custom(env *states.Env, w host.Writer, a *customCall) (any, error) {
	return a.relay(env, w.Run, a.Command)
}

func describeStatus(env *states.Env, a *statusCall) (any, error) {
	processes, err := a.status(env, a.Name)
	all := value.NewDict()
	for _, p := range processes {
		all.Set(p.name, value.NewDict("state", p.state, "reason", p.reason))
	}
	return all, err
}

func isInState(env *states.Env, a *expectationCall) (any, error) {
	processes, err := a.status(env, "")
	for _, p := range processes {
		if p.name == a.Name {
			return a.ExpectedState == "" || p.state == a.ExpectedState, nil
		}
	}
	return false, err
}

func readConfiguration(r host.Reader, path string) (string, error) {
	paths := []string{"/etc/supervisor/supervisord.conf", "/etc/supervisord.conf"}
	if path != "" {
		paths = []string{path}
	}
	for _, path := range paths {
		file, err := textfile.Read(r, path)
		if err != nil {
			return "", err
		}
		if file.Exists() {
			return file.Text, nil
		}
	}
	return "", errors.New("No suitable config file found")
}

// options follows no include, as Salt does not.
func options(env *states.Env, a *optionsCall) (any, error) {
	text, err := readConfiguration(env.Host, a.ConfFile)
	if err != nil {
		return nil, err
	}
	_, section, found := strings.Cut("\n"+text, "\n[program:"+a.Name+"]")
	if !found {
		return nil, fmt.Errorf("Process '%s' not found", a.Name)
	}
	section, _, _ = strings.Cut(section, "\n[")
	settings := value.NewDict()
	key := ""
	for _, line := range textfile.Bodies(section) {
		line, _, _ = strings.Cut(line, ";")
		content := strings.TrimSpace(line)
		separator := strings.IndexAny(content, "=:")
		switch {
		case content == "" || content[0] == '#':
		case key != "" && (line[0] == ' ' || line[0] == '\t'): // an indented line continues the one above
			settings.Set(key, settings.Text(key)+"\n"+content)
		case separator > 0:
			key = strings.ToLower(strings.TrimSpace(content[:separator]))
			settings.Set(key, typed(strings.TrimSpace(content[separator+1:])))
		}
	}
	return settings, nil
}

func typed(text string) any {
	if number, err := strconv.Atoi(text); err == nil {
		return number
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number
	}
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return strings.EqualFold(text, "true")
	}
	return text
}
