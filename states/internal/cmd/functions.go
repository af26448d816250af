package cmd

import (
	"errors"

	"formula/jinja/value"
	"formula/states"
)

type commandArgs struct {
	Cmd any `arg:",required"`
	Options
}

type runArgs struct {
	commandArgs
	RaiseErr bool
}

func init() {
	states.RegisterFunction("cmd.run", "Runs a command and returns what it printed, errors included.", run)
	states.RegisterFunction("cmd.shell", "Runs a command in a shell and returns what it printed, errors included.",
		func(env *states.Env, a *runArgs) (any, error) {
			a.Shell = a.shell(env)
			return run(env, a)
		})
	registerView("cmd.run_stdout", "Runs a command and returns its standard output.", func(r outcome) any { return r.Stdout })
	registerView("cmd.run_stderr", "Runs a command and returns its standard error.", func(r outcome) any { return r.Stderr })
	registerView("cmd.run_all", "Runs a command and returns its pid, retcode, stdout and stderr.", func(r outcome) any { return r.dict() })
	states.RegisterFunction("cmd.retcode", "Runs a command and returns its exit status.",
		func(env *states.Env, a *commandArgs) (any, error) {
			a.RedirectStderr = new(true)
			result, err := a.execute(env, a.Cmd)
			return result.retcode(), err
		})
	states.RegisterFunction("cmd.run_bg", "Starts a command in the background and returns its pid.",
		func(env *states.Env, a *commandArgs) (any, error) {
			a.Bg = true
			result, err := a.execute(env, a.Cmd)
			return value.NewDict("pid", result.PID), err
		})
}

func registerView(name, doc string, view func(outcome) any) {
	states.RegisterFunction(name, doc, func(env *states.Env, a *commandArgs) (any, error) {
		result, err := a.execute(env, a.Cmd)
		return view(result), err
	})
}

func run(env *states.Env, a *runArgs) (any, error) {
	if a.RedirectStderr == nil {
		a.RedirectStderr = new(true)
	}
	result, err := a.execute(env, a.Cmd)
	if err == nil && a.RaiseErr && result.Code != 0 && !a.IgnoreRetcode && a.OutputLoglevel != "quiet" {
		return nil, errors.New(result.Stdout)
	}
	return result.Stdout, err
}
