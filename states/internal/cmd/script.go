package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
)

// script says what to fetch, and what to give it.
type script struct {
	Source   string
	Args     any
	Defaults any
	Context  any
}

type scriptArgs struct {
	Source string `arg:",required"`
	Args   any
	Options
	Defaults, Context any
}

type scriptState struct {
	stateOptions
	script
}

type codeArgs struct {
	Lang string `arg:",required"`
	Code string `arg:",required"`
	Options
	Args []string
}

func init() {
	states.Register(states.Spec[scriptState]{
		Name:    "cmd.script",
		Doc:     "Fetches a script and runs it.",
		Check:   checkScript,
		Lacks:   lacksEncoding,
		Watch:   checkScript,
		Manages: managesScript,
	})
	states.Register(states.Spec[scriptState]{
		Name:    "cmd.wait_script",
		Doc:     "Fetches a script and runs it when a watched state has changed.",
		Check:   wait[scriptState],
		Lacks:   lacksEncoding,
		Watch:   checkScript,
		Manages: managesScript,
	})
	states.RegisterAction("cmd.script", "Fetches a script, runs it, and returns its pid, retcode, stdout and stderr.",
		func(env *states.Env, w host.Writer, a *scriptArgs) (any, error) { return a.call(env, w) })
	states.RegisterAction("cmd.script_retcode",
		"Fetches a script, renders it with Jinja, runs it, and returns its exit status.",
		func(env *states.Env, w host.Writer, a *scriptArgs) (any, error) {
			a.Template = cmp.Or(a.Template, "jinja")
			result, err := a.call(env, w)
			return result.Get("retcode"), err
		})
	states.RegisterAction("cmd.exec_code", "Runs source code with an interpreter, and returns its standard output.",
		func(env *states.Env, w host.Writer, a *codeArgs) (any, error) {
			result, err := a.call(env, w)
			return result.Stdout, err
		})
	states.RegisterAction("cmd.exec_code_all",
		"Runs source code with an interpreter, and returns its pid, retcode, stdout and stderr.",
		func(env *states.Env, w host.Writer, a *codeArgs) (any, error) {
			result, err := a.call(env, w)
			return result.dict(), err
		})
}

func managesScript(_ *states.Env, a *scriptState) states.Managed {
	s := a.named(a.Name)
	return states.Managed{Sources: []states.Source{s.templating(&a.Options).Declare(s.Source, a.Extra.Copy())}}
}

// named fills in the source and the arguments from a state's name, unless they are given.
func (s script) named(name any) script {
	first, rest, _ := strings.Cut(value.Str(name), " ")
	s.Source = cmp.Or(s.Source, first)
	if !value.Truth(s.Args) {
		s.Args = rest
	}
	return s
}

func (s script) templating(o *Options) source.Templating {
	return source.Templating{Template: o.Template, Defaults: s.Defaults, Context: s.Context}
}

func notFetched() *value.Dict {
	return value.NewDict("pid", 0, "retcode", 1, "stdout", "", "stderr", "", "cache_error", true)
}

func (a *scriptArgs) call(env *states.Env, w host.Writer) (*value.Dict, error) {
	result, found, err := script{a.Source, a.Args, a.Defaults, a.Context}.run(env, w.Run, a.Options)
	if !found && err == nil {
		return notFetched(), nil
	}
	return result.dict(), err
}

func checkScript(env *states.Env, a *scriptState) (states.Plan, error) {
	if err := (source.Templating{Defaults: a.Defaults, Context: a.Context}).Validate(); err != nil {
		return states.Plan{}, err
	}
	prediction := states.Result{Comment: fmt.Sprintf("Command '%s' would have been executed", value.Str(a.Name))}
	return a.plan(env, prediction, func(run host.Runner, name any) (states.Result, error) {
		s := a.named(name)
		result, found, err := s.run(env, run, a.Options)
		if err != nil {
			return states.Result{}, err
		}
		if !found {
			err := fmt.Errorf("Unable to cache script %s from saltenv '%s'", source.Redact(s.Source), env.Saltenv)
			return states.Result{Changes: notFetched()}, err
		}
		return result.stateResult(fmt.Sprintf("Command '%s' run", value.Str(name))), nil
	})
}

func (s script) fetch(env *states.Env, o *Options) (*source.File, error) {
	inSaltenv := *env
	inSaltenv.Saltenv = cmp.Or(o.Saltenv, env.Saltenv)
	file, err := source.Fetch(&inSaltenv, source.Request{URL: s.Source})
	if err != nil {
		return nil, err
	}
	return s.templating(o).Render(&inSaltenv, file, o.Extra.Copy())
}

func (s script) run(env *states.Env, run host.Runner, o Options) (result outcome, found bool, err error) {
	o.dropFalse()
	file, err := s.fetch(env, &o)
	if _, missing := errors.AsType[*source.NotFoundError](err); missing {
		return result, false, nil
	}
	if err != nil {
		return result, true, err
	}
	address, _, _ := strings.Cut(s.Source, "?")
	program, remove, err := tool.Tool{Runas: o.Runas, Cwd: o.Cwd}.Stage(env, file, path.Ext(address))
	if err != nil {
		return result, true, err
	}
	line := host.Quote(program)
	if words, isList := value.AsItems(s.Args); isList {
		for _, word := range value.Strs(words) {
			line += " " + host.Quote(word)
		}
	} else if value.Truth(s.Args) {
		line += " " + value.Str(s.Args)
	}
	if o.Bg { // it outlives this call, so its shell tidies up
		line += "\nrm -f " + host.Quote(program)
		o.PythonShell = new(true)
	}
	o.Template = ""
	result, err = o.execute(env, run, line)
	if !result.running {
		remove()
	}
	return result, true, err
}

func (a *codeArgs) call(env *states.Env, w host.Writer) (outcome, error) {
	program, remove, err := tool.Tool{Runas: a.Runas}.Stage(env, source.Inline(a.Code), "")
	if err != nil {
		return outcome{}, err
	}
	defer remove()
	a.PythonShell = new(false)
	return a.execute(env, w.Run, value.ListOf(append([]string{a.Lang, program}, a.Args...)))
}
