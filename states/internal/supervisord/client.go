// Package supervisord starts and stops the programs of a Supervisor daemon, through supervisorctl.
package supervisord

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

const (
	answerTimeout = time.Minute
	// changeTimeout is generous, since stopping waits for each program's own stopwaitsecs.
	changeTimeout = 2 * time.Hour
)

// client says which supervisorctl to run, and how. It is also the arguments that every state and function has.
type client struct {
	User     string
	ConfFile string
	BinEnv   string // a virtual environment, or supervisorctl itself
}

func (c client) program(r host.Reader) (string, error) {
	name := cmp.Or(c.BinEnv, "supervisorctl")
	if info, err := r.Stat(c.BinEnv); err == nil && info.IsDir() {
		name = filepath.Join(c.BinEnv, "bin", "supervisorctl")
	}
	path := r.Which(name)
	if path == "" {
		return "", errors.New("Could not find a `supervisorctl` binary")
	}
	return path, nil
}

// run leaves the status to the caller. The words are a command and its operands, of which empty ones are left out.
func (c client) run(env *states.Env, runner host.Runner, timeout time.Duration, words ...string) (host.Exit, error) {
	tool.DropFalse(&c.ConfFile, &c.BinEnv)
	program, err := c.program(env.Host)
	if err != nil {
		return host.Exit{}, err
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	if len(words) == 0 {
		return host.Exit{}, errors.New("supervisorctl needs a command")
	}
	argv := slices.Concat([]string{program}, tool.FlagIf(c.ConfFile != "", "-c", c.ConfFile), []string{"--"}, words)
	return tool.Tool{Runas: c.User, Timeout: timeout}.With(env, runner, argv...)
}

// harmless are supervisorctl's errors for what is already as it was asked to be.
var harmless = []string{"already started", "not running", "process group already active"}

// change fails if any process failed. Before version 4, supervisorctl exits with 0 even then.
func (c client) change(env *states.Env, w host.Writer, words ...string) (string, error) {
	exit, err := c.run(env, w.Run, changeTimeout, words...)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(exit.Stdout) {
		isHarmless := slices.ContainsFunc(harmless, func(text string) bool { return strings.Contains(line, text) })
		if strings.Contains(line, "ERROR") && !isHarmless {
			return "", errors.New(exit.Stdout)
		}
	}
	if !strings.Contains(exit.Stdout, "ERROR") {
		err = exit.Err("supervisorctl")
	}
	return exit.Stdout, err
}

// process is a line of supervisorctl status. A member of a group is named GROUP:PROCESS.
type process struct{ name, state, reason string }

var processStates = []string{"STOPPED", "STARTING", "RUNNING", "BACKOFF", "STOPPING", "EXITED", "FATAL", "UNKNOWN"}

func (p process) isUp() bool { return p.state == "RUNNING" || p.state == "STARTING" }

// mayRun also holds for a process that has failed to start, and will be tried again.
func (p process) mayRun() bool { return p.isUp() || p.state == "BACKOFF" }

// status tells a daemon that is down from stopped processes by the lines, since supervisorctl fails over both.
func (c client) status(env *states.Env, name string) ([]process, error) {
	exit, err := c.run(env, env.Host.Ask, answerTimeout, "status", name)
	if err != nil {
		return nil, err
	}
	var processes []process
	for line := range strings.Lines(exit.Stdout) {
		words := strings.Fields(line)
		isKnown := len(words) > 1 && (slices.Contains(processStates, words[1]) || name != "" && words[1] == "ERROR")
		if !isKnown {
			return nil, fmt.Errorf("supervisorctl: %s", exit.Stdout)
		}
		_, reason, _ := strings.Cut(line[len(words[0]):], words[1])
		processes = append(processes, process{words[0], words[1], strings.TrimSpace(reason)})
	}
	if processes == nil {
		err = exit.Err("supervisorctl")
	}
	return processes, err
}

type outdatedKey statusKey

// outdated lists what an update would do, in lines such as "web: changed". Rereading starts and stops nothing.
func (c client) outdated(env *states.Env) ([]string, error) {
	return states.Fact(env.Run, outdatedKey{c, env.Host.Settings().RunAs}, func() ([]string, error) {
		exit, err := c.run(env, env.Host.Ask, answerTimeout, "reread")
		switch {
		case err != nil || strings.HasPrefix(exit.Stdout, "No config updates"):
			return nil, err
		case strings.HasPrefix(exit.Stdout, "ERROR"):
			return nil, errors.New(exit.Stdout)
		}
		return strings.Split(exit.Stdout, "\n"), exit.Err("supervisorctl")
	})
}

// program is what a state names: one process, or a group of them.
type program struct {
	name      string    // as supervisorctl's start and stop take it: a group's ends in a colon
	processes []process // none if the daemon does not know it
}

func (p program) isGroup() bool { return strings.HasSuffix(p.name, ":") }

func groupOf(name string) string {
	group, _, _ := strings.Cut(name, ":")
	return group
}

// pick finds a program by its name, or a group by NAME, NAME: or NAME:*.
func pick(all []process, name string) program {
	name = strings.TrimSuffix(name, "*")
	if at := slices.IndexFunc(all, func(p process) bool { return p.name == name }); at >= 0 {
		return program{name, all[at : at+1]}
	}
	group := strings.TrimSuffix(name, ":")
	members := slices.DeleteFunc(slices.Clone(all), func(p process) bool { return groupOf(p.name) != group })
	if len(members) == 0 {
		return program{name: name}
	}
	return program{group + ":", members}
}

type statusKey struct {
	client
	runAs string
}

// find asks the daemon once for all the states that change nothing.
func (c client) find(env *states.Env, name string) (program, error) {
	key := statusKey{c, env.Host.Settings().RunAs}
	all, err := states.Fact(env.Run, key, func() ([]process, error) { return c.status(env, "") })
	return pick(all, name), err
}
