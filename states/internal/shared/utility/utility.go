// Package utility runs the system's own administration programs, such as iptables or setfacl. They are found in the
// sbin folders whatever PATH says, speak English, and are stopped if they hang. Their output is left as it is.
package utility

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"formula/states"
	"formula/states/host"
)

const defaultTimeout = 2 * time.Minute

// Program says how to run a utility. Only Name is needed.
type Program struct {
	Name    string
	Stdin   string
	Timeout time.Duration // 0 for two minutes
}

// Named returns the program of that name.
func Named(name string) Program { return Program{Name: name} }

// Fed returns the program with that input.
func (p Program) Fed(stdin string) Program {
	p.Stdin = stdin
	return p
}

// Path returns where the program is, or an error that says that it is missing.
func (p Program) Path(env *states.Env) (string, error) {
	path := env.Host.Which(p.Name)
	if path == "" {
		return "", fmt.Errorf("%s is not installed", p.Name)
	}
	return path, nil
}

// Ask runs a command that only asks. It returns an error only if the program did not run to its end.
func (p Program) Ask(env *states.Env, args ...string) (host.Exit, error) {
	return p.with(env, env.Host.Ask, args)
}

// Run is Ask for a command that changes the host.
func (p Program) Run(env *states.Env, w host.Writer, args ...string) (host.Exit, error) {
	return p.with(env, w.Run, args)
}

// Output is Ask for a command that must exit with status 0.
func (p Program) Output(env *states.Env, args ...string) (string, error) {
	exit, err := p.Ask(env, args...)
	return exit.Stdout, cmp.Or(err, exit.Err(p.Name))
}

// Do is Run for a command that must exit with status 0.
func (p Program) Do(env *states.Env, w host.Writer, args ...string) (string, error) {
	exit, err := p.Run(env, w, args...)
	return exit.Stdout, cmp.Or(err, exit.Err(p.Name))
}

func (p Program) with(env *states.Env, run host.Runner, args []string) (host.Exit, error) {
	path, err := p.Path(env)
	if err != nil {
		return host.Exit{}, err
	}
	command := host.Command{
		Argv:    append([]string{path}, args...),
		Env:     []string{"LC_ALL=C", "NOTIFY_SOCKET"},
		Timeout: cmp.Or(p.Timeout, defaultTimeout),
	}
	if p.Stdin != "" {
		command.Stdin = strings.NewReader(p.Stdin)
	}
	exit, err := run(env.Context, command)
	if err != nil {
		return exit, fmt.Errorf("%s: %w", p.Name, err)
	}
	return exit, nil
}
