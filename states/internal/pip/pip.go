package pip

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	EnvVars *value.Dict
	UseVT   bind.Ignored
}

type listArgs struct {
	Prefix string
	Python
}

func init() {
	states.RegisterFunction("pip.version", "Returns pip's version.", func(env *states.Env, a *Python) (any, error) {
		out, err := a.output(env, "--version")
		number, _, _ := strings.Cut(strings.TrimPrefix(out, "pip "), " ")
		return number, err
	})
	states.RegisterFunction("pip.freeze", "Lists the installed Python packages as requirements.", func(env *states.Env, a *Python) (any, error) {
		out, err := a.output(env, "freeze", "--all")
		return value.ListOf(strings.Split(out, "\n")), err
	})
	states.RegisterFunction("pip.list", "Returns the version of each installed Python package.", func(env *states.Env, a *listArgs) (any, error) {
		all, err := a.installed(env)
		found := value.NewDict()
		for _, p := range all {
			if strings.HasPrefix(strings.ToLower(p.Name), strings.ToLower(a.Prefix)) {
				found.Set(p.Name, p.Version)
			}
		}
		return found, err
	})
}

// program finds pip in bin_env, which is a virtual environment, a Python or a pip. Without one it is the system's.
func (p *Python) program(env *states.Env) (argv, variables []string, err error) {
	info, statErr := os.Stat(p.BinEnv)
	switch {
	case p.BinEnv == "":
		if python := cmp.Or(env.Host.Which("python3"), env.Host.Which("python")); python != "" {
			return []string{python, "-m", "pip"}, nil, nil
		}
		return nil, nil, errors.New("Could not find a `pip` binary: there is no python3")
	case statErr == nil && info.IsDir():
		if python := cmp.Or(env.Host.Which(p.BinEnv+"/python"), env.Host.Which(p.BinEnv+"/bin/python")); python != "" {
			return []string{python, "-m", "pip"}, []string{"VIRTUAL_ENV=" + p.BinEnv}, nil
		}
		return nil, nil, fmt.Errorf("Could not find a pip binary in virtualenv %s", p.BinEnv)
	case env.Host.Which(p.BinEnv) == "":
		return nil, nil, fmt.Errorf("Could not find a pip binary at %s", p.BinEnv)
	case strings.Contains(filepath.Base(p.BinEnv), "python"):
		return []string{p.BinEnv, "-m", "pip"}, nil, nil
	}
	return []string{p.BinEnv}, nil, nil
}

func (p *Python) run(env *states.Env, settings []string, args ...string) (host.Exit, error) {
	argv, variables, err := p.program(env)
	if err != nil {
		return host.Exit{}, err
	}
	given, err := tool.EnvPairs(p.EnvVars)
	if err != nil {
		return host.Exit{}, err
	}
	variables = append(append(variables, "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1"), given...)
	return tool.Tool{Runas: p.User, Cwd: p.Cwd, Env: append(variables, settings...)}.Ask(env, append(argv, args...)...)
}

func (p *Python) output(env *states.Env, args ...string) (string, error) {
	exit, err := p.run(env, nil, args...)
	return exit.Stdout, cmp.Or(err, exit.Err("pip"))
}

type distribution struct{ Name, Version string }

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

type listKey struct{ binEnv, user, cwd, variables string }

func (p *Python) installed(env *states.Env) (distributions, error) {
	key := listKey{p.BinEnv, cmp.Or(p.User, env.Host.Settings().RunAs), p.Cwd, value.Repr(p.EnvVars)}
	return states.Fact(env.Run, key, func() (all distributions, err error) {
		out, err := p.output(env, "list", "--format=json")
		if err != nil {
			return nil, err
		}
		err = json.NewDecoder(strings.NewReader(out)).Decode(&all)
		return all, err
	})
}
