package cmd

import (
	"errors"
	"io/fs"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

type programArgs struct {
	Cmd string `arg:",required"`
}

type programsArgs struct {
	Cmds []string `arg:",required"`
}

func init() {
	states.RegisterFunction("cmd.which", "Returns the path of a program, or None.",
		func(env *states.Env, a *programArgs) (any, error) { return firstProgram(env, a.Cmd), nil })
	states.RegisterFunction("cmd.which_bin",
		"Returns the path of the first of these programs that is installed, or None.",
		func(env *states.Env, a *programsArgs) (any, error) { return firstProgram(env, a.Cmds...), nil })
	states.RegisterFunction("cmd.has_exec", "Says whether a program is installed.",
		func(env *states.Env, a *programArgs) (any, error) { return env.Host.Which(a.Cmd) != "", nil })
	states.RegisterFunction("cmd.shells", "Lists the login shells in /etc/shells.", shells)
}

func firstProgram(env *states.Env, names ...string) any {
	for _, name := range names {
		if path := env.Host.Which(name); path != "" {
			return path
		}
	}
	return nil
}

func shells(env *states.Env, _ *states.NoArgs) (any, error) {
	content, err := env.Host.ReadFile("/etc/shells")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	found := value.NewList()
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			found.Append(line)
		}
	}
	return found, nil
}
