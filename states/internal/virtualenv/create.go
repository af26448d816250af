// Package virtualenv makes Python's virtual environments, and installs their requirements with pip.
package virtualenv

import (
	"cmp"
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

// creation says how to make an environment.
type creation struct {
	VenvBin            string
	SystemSitePackages bool
	Distribute         bind.Ignored // virtualenv has done without it since 1.10
	Clear              bool
	Python             string
	ExtraSearchDir     any
	NeverDownload      bool
	Prompt             string
	Pip                bind.Ignored // both programs install pip
	Symlinks           bool
	Upgrade            bool
	User               string
	UseVT              bind.Ignored
	Saltenv            bind.Ignored
	Env                any
	Extra              *value.Dict `arg:",extra"`
}

type createCall struct {
	Path string `arg:",required"`
	creation
}

func init() {
	states.RegisterAction("virtualenv.create", "Makes a virtual environment, and returns how the program ended.",
		func(env *states.Env, w host.Writer, a *createCall) (any, error) {
			exit, err := a.create(env, w, a.Path)
			return tool.Describe(env, exit), err
		})
}

func pythonOf(path string) string { return filepath.Join(path, "bin", "python") }

func exists(r host.Reader, path string) bool {
	_, err := r.Stat(pythonOf(path))
	return err == nil
}

// program is virtualenv where that is installed, and otherwise "venv", which stands for Python's own module.
func (c *creation) program(env *states.Env) string {
	tool.DropFalse(&c.VenvBin)
	return cmp.Or(c.VenvBin, env.Pillar.Text("venv_bin"), env.Opts.Text("venv_bin"),
		env.Host.Which("virtualenv"), env.Host.Which("virtualenv3"), "venv")
}

// command leaves out the path.
func (c *creation) command(env *states.Env) ([]string, error) {
	tool.DropFalse(&c.Python, &c.Prompt)
	c.Python = strings.TrimSpace(c.Python)
	if c.Python != "" && env.Host.Which(c.Python) == "" {
		return nil, fmt.Errorf("Cannot find requested python (%s).", c.Python)
	}
	program := c.program(env)
	shared := slices.Concat(
		tool.FlagIf(c.Prompt != "", "--prompt="+c.Prompt),
		tool.FlagIf(c.Clear, "--clear"),
		tool.FlagIf(c.SystemSitePackages, "--system-site-packages"),
		tool.FlagIf(c.Symlinks, "--symlinks"))
	refuse := func(option string) error {
		return fmt.Errorf("The `%s` option is not supported by '%s'", option, program)
	}
	if !strings.Contains(filepath.Base(program), "venv") {
		if c.Upgrade {
			return nil, refuse("upgrade")
		}
		return slices.Concat([]string{program}, c.virtualenvFlags(), shared), nil
	}
	argv := []string{program} // such as pyvenv
	switch {
	case value.Truth(c.ExtraSearchDir):
		return nil, refuse("extra_search_dir")
	case program == "venv":
		argv = []string{cmp.Or(c.Python, "python3"), "-m", "venv"}
	case c.Python != "":
		return nil, refuse("python")
	}
	return slices.Concat(argv, tool.FlagIf(c.Upgrade, "--upgrade"), shared), nil
}

func (c *creation) virtualenvFlags() []string {
	flags := append(tool.FlagIf(c.Python != "", "--python="+c.Python), tool.FlagIf(c.NeverDownload, "--never-download")...)
	if value.Truth(c.ExtraSearchDir) {
		for _, folder := range tool.CommaList(c.ExtraSearchDir) {
			flags = append(flags, "--extra-search-dir="+folder)
		}
	}
	return flags
}

// create leaves the program's status to the caller.
func (c *creation) create(env *states.Env, w host.Writer, path string) (host.Exit, error) {
	if !filepath.IsAbs(path) {
		return host.Exit{}, fmt.Errorf("'%s' is not an absolute path", path)
	}
	argv, err := c.command(env)
	if err != nil {
		return host.Exit{}, err
	}
	variables, err := tool.EnvPairs(c.Env)
	if err != nil {
		return host.Exit{}, err
	}
	isNew := c.Clear || !exists(w, path)
	exit, err := tool.Tool{Runas: c.User, Env: variables}.Run(env, w, append(argv, path)...)
	hasFailed := exit.Code != 0 || err != nil
	if hasFailed && isNew && exists(w, path) && !hasActivator(w, path) {
		// Left there, it would pass a half-made environment off as a whole one at the next run.
		err = cmp.Or(err, w.Remove(pythonOf(path)))
	}
	return exit, err
}

// hasActivator looks for the script that both programs write last.
func hasActivator(r host.Reader, path string) bool {
	_, err := r.Stat(filepath.Join(path, "bin", "activate"))
	return err == nil
}
