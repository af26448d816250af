package pip

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// Python says which pip to run, and how.
type Python struct {
	BinEnv  string
	User    string
	Cwd     string
	EnvVars any
	UseVT   bind.Ignored
}

// program finds pip in bin_env, which is a virtual environment, a Python or a pip. Without one it is the system's.
func (p *Python) program(r host.Reader) (argv, variables []string, err error) {
	tool.DropFalse(&p.BinEnv)
	info, statErr := r.Stat(p.BinEnv)
	switch {
	case p.BinEnv == "":
		if python := cmp.Or(r.Which("python3"), r.Which("python")); python != "" {
			return []string{python, "-m", "pip"}, nil, nil
		}
		return nil, nil, errors.New("Could not find a `pip` binary: there is no python3")
	case statErr == nil && info.IsDir():
		if python := cmp.Or(r.Which(p.BinEnv+"/python"), r.Which(p.BinEnv+"/bin/python")); python != "" {
			return []string{python, "-m", "pip"}, []string{"VIRTUAL_ENV=" + p.BinEnv}, nil
		}
		return nil, nil, fmt.Errorf("Could not find a pip binary in virtualenv %s", p.BinEnv)
	case r.Which(p.BinEnv) == "":
		return nil, nil, fmt.Errorf("Could not find a pip binary at %s", p.BinEnv)
	case strings.Contains(filepath.Base(p.BinEnv), "python"):
		return []string{p.BinEnv, "-m", "pip"}, nil, nil
	}
	return []string{p.BinEnv}, nil, nil
}

// run runs pip. Its settings are variables, such as PIP_INDEX_URL.
func (p *Python) run(env *states.Env, runner host.Runner, settings []string, args ...string) (host.Exit, error) {
	argv, variables, err := p.program(env.Host)
	if err != nil {
		return host.Exit{}, err
	}
	given, err := tool.EnvPairs(p.EnvVars)
	if err != nil {
		return host.Exit{}, err
	}
	unattended := []string{"PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1"}
	pip := tool.Tool{Runas: p.User, Cwd: p.Cwd, Env: slices.Concat(variables, unattended, given, settings)}
	return pip.With(env, runner, append(argv, args...)...)
}

func (p *Python) output(env *states.Env, args ...string) (string, error) {
	exit, err := p.run(env, env.Host.Ask, nil, args...)
	return exit.Stdout, cmp.Or(err, exit.Err("pip"))
}

// Freeze lists the installed packages as requirements.
func (p *Python) Freeze(env *states.Env) ([]string, error) {
	out, err := p.output(env, "freeze", "--all")
	return value.SplitLines(out, false), err
}

// distribution is an installed package. Only a list of the outdated ones says what is latest.
type distribution struct {
	Name, Version  string
	Location       string // of its metadata, in a verbose list
	Project        string `json:"editable_project_location"`
	LatestVersion  string `json:"latest_version"`
	LatestFiletype string `json:"latest_filetype"`
}

type distributions []distribution

// version is "" for a package that is not installed.
func (all distributions) version(name string) string {
	for _, p := range all {
		if canonical(p.Name) == canonical(name) {
			return p.Version
		}
	}
	return ""
}

func (p *Python) list(env *states.Env, flags ...string) (all distributions, err error) {
	out, err := p.output(env, append([]string{"list", "--format=json"}, flags...)...)
	if err != nil {
		return nil, err
	}
	err = json.NewDecoder(strings.NewReader(out)).Decode(&all) // some versions print a notice after the list
	return all, err
}

type listKey struct{ binEnv, user, cwd, variables, folder string }

// installed lists the packages in a folder that pip was given as its target, or for "" those that Python finds.
func (p *Python) installed(env *states.Env, folder string) (distributions, error) {
	key := listKey{p.BinEnv, cmp.Or(p.User, env.Host.Settings().RunAs), p.Cwd, value.Repr(p.EnvVars), folder}
	return states.Fact(env.Run, key, func() (distributions, error) { return p.list(env, each("--path=", folder)...) })
}
