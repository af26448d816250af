package virtualenv

import (
	"fmt"

	"formula/states"
	"formula/states/internal/shared/tool"
)

type environment struct {
	Venv string `arg:",required"`
}

type distributionCall struct {
	environment
	Distribution string `arg:",required"`
}

type resourceCall struct {
	environment
	Package  string `arg:",required"`
	Resource string `arg:",required"`
}

// These programs take the caller's text as arguments, so it is never run.
const (
	printSitePackages = `import sysconfig; print(sysconfig.get_path("purelib"))`
	printLocation     = `import sys, importlib.metadata as m; print(m.distribution(sys.argv[1]).locate_file(""))`
	findResource      = `import sys, importlib.resources as r; path = r.files(sys.argv[1]) / sys.argv[2]; `
)

func init() {
	states.RegisterFunction("virtualenv.get_site_packages", "Returns an environment's folder of packages.",
		func(env *states.Env, a *environment) (any, error) { return a.ask(env, printSitePackages) })
	states.RegisterFunction("virtualenv.get_distribution_path", "Returns the folder that holds an installed package.",
		func(env *states.Env, a *distributionCall) (any, error) {
			return a.ask(env, printLocation, a.Distribution)
		})
	states.RegisterFunction("virtualenv.get_resource_path", "Returns the path of an installed package's file.",
		func(env *states.Env, a *resourceCall) (any, error) {
			return a.ask(env, findResource+"print(path)", a.Package, a.Resource)
		})
	states.RegisterFunction("virtualenv.get_resource_content", "Returns the content of an installed package's file.",
		func(env *states.Env, a *resourceCall) (any, error) {
			return a.ask(env, findResource+"sys.stdout.buffer.write(path.read_bytes())", a.Package, a.Resource)
		})
}

// ask runs a line of Python in the environment, and keeps it from writing bytecode.
func (e environment) ask(env *states.Env, program string, args ...string) (string, error) {
	python := pythonOf(e.Venv)
	if !exists(env.Host, e.Venv) {
		return "", fmt.Errorf("Path '%s' does not appear to be a virtualenv: '%s' not found.", e.Venv, python)
	}
	return tool.Tool{}.Output(env, append([]string{python, "-B", "-c", program}, args...)...)
}
