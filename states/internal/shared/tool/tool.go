// Package tool runs the programs that states drive, such as git or apt-get. They start as cmd.run's commands do:
// in English, from the user's home, and with the user's login environment.
package tool

import (
	"cmp"
	"strings"
	"time"
	"unicode"

	"formula/states"
	"formula/states/host"
)

// Tool says how to run a program. The zero value is ready.
type Tool struct {
	Runas   string
	Cwd     string
	Env     []string // KEY=VALUE
	Stdin   string
	Timeout time.Duration // 0 for none

	Transaction bool     // see host.Command
	Edits       []string // see host.Command
}

// Ask runs a program that only asks. It returns an error only if the program did not run to its end.
// The output loses trailing white space.
func (t Tool) Ask(env *states.Env, argv ...string) (host.Exit, error) {
	return t.With(env, env.Host.Ask, argv...)
}

// Run is Ask for a program that changes the host.
func (t Tool) Run(env *states.Env, w host.Writer, argv ...string) (host.Exit, error) {
	return t.With(env, w.Run, argv...)
}

// Output is Ask for a program that must exit with status 0.
func (t Tool) Output(env *states.Env, argv ...string) (string, error) {
	exit, err := t.Ask(env, argv...)
	return exit.Stdout, cmp.Or(err, exit.Err(argv[0]))
}

// Do is Run for a program that must exit with status 0.
func (t Tool) Do(env *states.Env, w host.Writer, argv ...string) (string, error) {
	exit, err := t.Run(env, w, argv...)
	return exit.Stdout, cmp.Or(err, exit.Err(argv[0]))
}

// With runs a program through a runner of the caller's choice, such as the cache's Refresh.
func (t Tool) With(env *states.Env, run host.Runner, argv ...string) (host.Exit, error) {
	DropFalse(&t.Runas, &t.Cwd)
	user := cmp.Or(t.Runas, env.Host.Settings().RunAs)
	dir, err := Directory(env, user, t.Cwd)
	if err != nil {
		return host.Exit{}, err
	}
	command := host.Command{
		Argv:        argv,
		Dir:         dir,
		Env:         append(Variables(env, user, "", true), t.Env...),
		RunAs:       user,
		Timeout:     t.Timeout,
		Transaction: t.Transaction,
		Edits:       t.Edits,
	}
	if t.Stdin != "" {
		command.Stdin = strings.NewReader(t.Stdin)
	}
	exit, err := run(env.Context, command)
	exit.Stdout = tidy(exit.Stdout)
	exit.Stderr = tidy(exit.Stderr)
	return exit, err
}

func tidy(output string) string {
	return strings.TrimRightFunc(strings.ToValidUTF8(output, "\uFFFD"), unicode.IsSpace)
}
