package cmd

import (
	"errors"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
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
	states.RegisterAction("cmd.run", "Runs a command and returns what it printed, errors included.", run)
	states.RegisterAction("cmd.shell", "Runs a command in a shell and returns what it printed, errors included.", shell)
	states.RegisterAction("cmd.retcode", "Runs a command and returns its exit status.", retcode)
	states.RegisterAction("cmd.run_bg", "Starts a command in the background and returns its pid.", runInBackground)
	registerView("cmd.run_stdout", "Runs a command and returns its standard output.",
		func(r outcome) any { return r.Stdout })
	registerView("cmd.run_stderr", "Runs a command and returns its standard error.",
		func(r outcome) any { return r.Stderr })
	registerView("cmd.run_all", "Runs a command and returns its pid, retcode, stdout and stderr.",
		func(r outcome) any { return r.dict() })
}

func registerView(name, doc string, view func(outcome) any) {
	states.RegisterAction(name, doc, func(env *states.Env, w host.Writer, a *commandArgs) (any, error) {
		result, err := a.execute(env, w.Run, a.Cmd)
		return view(result), err
	})
}

func shell(env *states.Env, w host.Writer, a *runArgs) (any, error) {
	a.Shell = a.shell(env)
	return run(env, w, a)
}

func retcode(env *states.Env, w host.Writer, a *commandArgs) (any, error) {
	a.RedirectStderr = new(true)
	result, err := a.execute(env, w.Run, a.Cmd)
	return result.retcode(), err
}

func runInBackground(env *states.Env, w host.Writer, a *commandArgs) (any, error) {
	a.Bg = true
	result, err := a.execute(env, w.Run, a.Cmd)
	return value.NewDict("pid", result.PID), err
}

func run(env *states.Env, w host.Writer, a *runArgs) (any, error) {
	if a.RedirectStderr == nil {
		a.RedirectStderr = new(true)
	}
	result, err := a.execute(env, w.Run, a.Cmd)
	if err == nil && a.RaiseErr && result.Code != 0 && !a.IgnoreRetcode && a.OutputLoglevel != "quiet" {
		return nil, errors.New(result.Stdout)
	}
	return result.Stdout, err
}
