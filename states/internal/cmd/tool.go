package cmd

import (
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// Tool says how another module runs a program such as git or apt-get. The program starts as cmd.run's would:
// in English, from the user's home, and with the user's login environment.
type Tool struct {
	Runas, Cwd string
	Env        []string // KEY=VALUE
	Stdin      string
}

// Run returns an error only if the program did not run to its end. Its output loses trailing white space.
func (t Tool) Run(env *states.Env, argv ...string) (host.Exit, error) {
	options := Options{Runas: t.Runas, Cwd: t.Cwd, PythonShell: new(false), Rstrip: true, ResetSystemLocale: true}
	options.dropFalse()
	command, err := options.command(env, value.ListOf(argv))
	if err != nil {
		return host.Exit{}, err
	}
	command.Env = append(command.Env, t.Env...)
	if t.Stdin != "" {
		command.Stdin = strings.NewReader(t.Stdin)
	}
	exit, err := env.Host.Run(env.Context, command)
	if err == nil {
		err = options.interpret(&exit)
	}
	return exit, err
}

// Output is Run for a program that must exit with status 0.
func (t Tool) Output(env *states.Env, argv ...string) (string, error) {
	exit, err := t.Run(env, argv...)
	if err == nil {
		err = exit.Err(argv[0])
	}
	return exit.Stdout, err
}

// FlagIf returns the words if they are wanted, for building a command with slices.Concat.
func FlagIf(wanted bool, words ...string) []string {
	if wanted {
		return words
	}
	return nil
}

// DropFalse empties text arguments that were given as False, which is how formulas often say "none".
func DropFalse(arguments ...*string) {
	for _, argument := range arguments {
		if *argument == "False" {
			*argument = ""
		}
	}
}
