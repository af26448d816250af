package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// Options say how to run a command. Every function and state of this module takes them.
type Options struct {
	Cwd               string
	Stdin             any
	Runas             string
	Group             string
	Shell             string
	PythonShell       *bool
	Env               any
	CleanEnv          bool
	Template          string
	Rstrip            bool `default:"true"`
	Umask             string
	OutputEncoding    string
	OutputLoglevel    string
	LogCallback       bind.Ignored
	HideOutput        bool
	Timeout           float64
	ResetSystemLocale bool `default:"true"`
	IgnoreRetcode     bool
	Saltenv           string
	UseVT             bind.Ignored
	RedirectStderr    *bool
	Bg                bool
	Password          bind.Ignored
	PrependPath       string
	SuccessRetcodes   any
	SuccessStdout     any
	SuccessStderr     any
	StdinRawNewlines  bool
	Extra             *value.Dict `arg:",extra"`
}

func (o *Options) dropFalse() {
	tool.DropFalse(&o.Cwd, &o.Runas, &o.Group, &o.Shell, &o.Template, &o.PrependPath)
}

// usesShell is off by default for a template, so that data in a command stays data.
func (o *Options) usesShell(env *states.Env) bool {
	if o.PythonShell != nil {
		return *o.PythonShell
	}
	return o.Shell != "" || env.Caller == states.FromCommandLine || env.Opts.Get("cmd_safe") == false
}

func (o *Options) shell(env *states.Env) string {
	return cmp.Or(o.Shell, env.Host.Getenv("SHELL"), "/bin/sh")
}

// command turns a command line, or a list of words, into what the host runs.
func (o *Options) command(env *states.Env, line any) (c host.Command, err error) {
	c = host.Command{
		RunAs:       cmp.Or(o.Runas, env.Host.Settings().RunAs),
		Group:       o.Group,
		CleanEnv:    o.CleanEnv,
		Background:  o.Bg,
		Timeout:     time.Duration(o.Timeout * float64(time.Second)),
		MergeErr:    o.RedirectStderr != nil && *o.RedirectStderr,
		WholeOutput: env.Caller == states.FromTemplate,
	}
	c.Argv, err = o.argv(env, line)
	if err != nil {
		return c, err
	}
	c.Dir, err = tool.Directory(env, c.RunAs, o.Cwd)
	if err != nil {
		return c, err
	}
	c.Umask, err = o.umask()
	if err != nil {
		return c, err
	}
	if o.Stdin != nil && !o.Bg {
		c.Stdin = strings.NewReader(o.input())
	}
	c.Env, err = o.variables(env, c.RunAs)
	return c, err
}

func (o *Options) argv(env *states.Env, line any) ([]string, error) {
	items, isList := value.AsItems(line)
	if !o.usesShell(env) {
		if isList {
			return value.Strs(items), nil
		}
		return host.Split(value.Str(line))
	}
	shell := o.shell(env)
	if !strings.Contains(shell, "/") || env.Host.Which(shell) == "" {
		return nil, fmt.Errorf("The shell %s is not available", shell)
	}
	if !isList {
		items = []any{line}
	}
	return append([]string{shell, "-c"}, value.Strs(items)...), nil
}

func isDirectory(env *states.Env, path string) bool {
	info, err := env.Host.Stat(path)
	return err == nil && info.IsDir()
}

func (o *Options) umask() (*fs.FileMode, error) {
	if o.Umask == "" {
		return nil, nil
	}
	mask, err := strconv.ParseUint(o.Umask, 8, 12)
	switch {
	case err != nil:
		return nil, fmt.Errorf("Invalid umask: '%s'", o.Umask)
	case mask == 0:
		return nil, errors.New("Zero umask is not allowed.")
	}
	return new(fs.FileMode(mask)), nil
}

func (o *Options) input() string {
	if o.StdinRawNewlines {
		return value.Str(o.Stdin)
	}
	return strings.ReplaceAll(value.Str(o.Stdin), `\n`, "\n")
}
