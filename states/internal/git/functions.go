package git

import (
	"cmp"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/tool"
)

// Flags are the arguments that all functions take. Opts and GitOpts pass straight to git.
type Flags struct {
	Opts    any
	GitOpts any
	Access
	IgnoreRetcode bind.Ignored
	Saltenv       bind.Ignored
}

// Folder is the first argument of a function that works in a repository.
type Folder struct {
	Cwd string `arg:",required"`
}

type folderArgs struct {
	Folder
	Flags
}

type revArgs struct {
	Folder
	Rev string
	Flags
}

func (f *Flags) in(env *states.Env, cwd string) repository {
	return repository{env: env, dir: home.Expand(env, cwd), Access: f.Access}
}

func words(opts any) ([]string, error) {
	if items, isList := value.AsItems(opts); isList || opts == nil {
		return value.Strs(items), nil
	}
	return host.Split(value.Str(opts))
}

// given drops the operands that were left out.
func given(operands ...string) []string {
	return slices.DeleteFunc(operands, func(operand string) bool { return operand == "" })
}

// option is a flag with its value, or nothing if there is no value.
func option(flag, text string) []string { return tool.FlagIf(text != "", flag, text) }

// invocation is one run of git by a function.
type invocation struct {
	cwd      string
	verb     string // such as "add" or "stash pop"; the user's opts follow it
	operands []string
	address  string // of the remote, for https_user
}

func (f *Flags) exec(env *states.Env, run host.Runner, i invocation) (host.Exit, error) {
	before, beforeErr := words(f.GitOpts)
	after, afterErr := words(f.Opts)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return host.Exit{}, err
	}
	return f.in(env, i.cwd).online(run, i.address, slices.Concat(before, strings.Fields(i.verb), after, i.operands)...)
}

// ask returns the output of a command that only asks.
func (f *Flags) ask(env *states.Env, cwd, verb string, operands ...string) (string, error) {
	exit, err := f.exec(env, env.Host.Ask, invocation{cwd: cwd, verb: verb, operands: operands})
	return exit.Stdout, err
}

// do returns the output of a command that changes the repository.
func (f *Flags) do(env *states.Env, w host.Writer, cwd, verb string, operands ...string) (string, error) {
	exit, err := f.exec(env, w.Run, invocation{cwd: cwd, verb: verb, operands: operands})
	return exit.Stdout, err
}

// tell is do for a command that says what it did on stderr.
func (f *Flags) tell(env *states.Env, w host.Writer, cwd, verb string, operands ...string) (string, error) {
	exit, err := f.exec(env, w.Run, invocation{cwd: cwd, verb: verb, operands: operands})
	return strings.TrimSpace(exit.Stderr + "\n" + exit.Stdout), err
}

// appendTo adds an item to the list under a key.
func appendTo(dict *value.Dict, key string, item any) {
	list, isList := dict.Get(key).(*value.List)
	if !isList {
		list = value.NewList()
		dict.Set(key, list)
	}
	list.Append(item)
}
