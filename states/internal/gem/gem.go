// Package gem installs Ruby's gems, and keeps the list of their sources.
package gem

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
	"formula/states/weburl"
)

// client says which gem to run, and as whom. It is also the arguments that most functions end in.
type client struct {
	Ruby   string // a version of rbenv's
	Runas  string
	GemBin string
}

// managerRoot is where Salt looks for rvm or rbenv: under /usr/local for root, and at home for anyone else.
func (c client) managerRoot(env *states.Env, manager string) string {
	if c.Runas == "" || c.Runas == "root" {
		return cmp.Or(env.Opts.Text(manager+".root"), "/usr/local/"+manager)
	}
	return home.Expand(env, "~"+c.Runas+"/."+manager)
}

// program gives gem_bin, or else rbenv's gem where that is installed, or else the one on PATH.
func (c client) program(env *states.Env) (argv, variables []string, err error) {
	if c.GemBin != "" {
		return []string{c.GemBin}, nil, nil
	}
	if rvm := c.managerRoot(env, "rvm"); env.Host.Which(rvm+"/bin/rvm") != "" {
		return nil, nil, fmt.Errorf("formula does not support rvm, which is in %s: set gem_bin to one of its wrappers", rvm)
	}
	root := c.managerRoot(env, "rbenv")
	rbenv := env.Host.Which(filepath.Join(root, "bin", "rbenv"))
	if rbenv == "" {
		return []string{"gem"}, nil, nil
	}
	variables = append(tool.FlagIf(c.Ruby != "", "RBENV_VERSION="+c.Ruby), "RBENV_ROOT="+root)
	return []string{rbenv, "exec", "gem"}, variables, nil
}

// try leaves gem's status to the caller.
func (c client) try(env *states.Env, runner host.Runner, settings []string, args ...string) (host.Exit, error) {
	tool.DropFalse(&c.Ruby, &c.Runas, &c.GemBin)
	argv, variables, err := c.program(env)
	if err != nil {
		return host.Exit{}, err
	}
	return tool.Tool{Runas: c.Runas, Env: append(variables, settings...)}.With(env, runner, append(argv, args...)...)
}

// run fails with gem's own words.
func (c client) run(env *states.Env, runner host.Runner, settings []string, args ...string) (string, error) {
	exit, err := c.try(env, runner, settings, args...)
	if err == nil && exit.Code != 0 {
		err = errors.New(weburl.RedactAll(cmp.Or(exit.Stderr, exit.Err("gem").Error())))
	}
	return weburl.RedactAll(exit.Stdout), err
}

// checkNames refuses what gem would take for an option. It has no "--" for names: that starts a build's arguments.
func checkNames(names ...string) error {
	for _, name := range names {
		if name == "" || name[0] == '-' {
			return fmt.Errorf("'%s' is not the name of a gem", name)
		}
	}
	return nil
}

// change runs one of gem's commands on the gems named.
func (c client) change(env *states.Env, w host.Writer, settings, names []string, command ...string) (string, error) {
	if err := checkNames(names...); err != nil {
		return "", err
	}
	return c.run(env, w.Run, settings, slices.Concat(command[:1], names, command[1:])...)
}

func (c client) uninstall(env *states.Env, w host.Writer, names ...string) (string, error) {
	return c.change(env, w, nil, names, "uninstall", "--all", "--executables")
}

// list gives the versions of each gem whose name matches a pattern, as gem words them: "default: 1.2" is one.
func (c client) list(env *states.Env, pattern ...string) (*value.Dict, error) {
	out, err := c.run(env, env.Host.Ask, nil, append([]string{"list"}, pattern...)...)
	gems := value.NewDict()
	for line := range strings.SplitSeq(out, "\n") {
		if name, versions, ok := strings.Cut(line, " ("); ok && !strings.Contains(name, " ") {
			gems.Set(name, value.ListOf(strings.Split(strings.TrimSuffix(versions, ")"), ", ")))
		}
	}
	return gems, err
}

type listKey struct {
	client
	runAs string
}

// versions lists all gems once, for all the states that change nothing, and gives those of one.
func (c client) versions(env *states.Env, name string) ([]string, error) {
	key := listKey{c, env.Host.Settings().RunAs}
	gems, err := states.Fact(env.Run, key, func() (*value.Dict, error) { return c.list(env) })
	versions, _ := value.AsItems(gems.Get(name))
	return value.Strs(versions), err
}

// sources keeps the passwords in the addresses.
func (c client) sources(env *states.Env) ([]string, error) {
	exit, err := c.try(env, env.Host.Ask, nil, "sources")
	lines := value.SplitLines(exit.Stdout, false)
	addresses := slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, "://") })
	return addresses, cmp.Or(err, exit.Err("gem"))
}

// installOptions are those of gem install.
type installOptions struct {
	Version     string
	Rdoc, Ri    bool
	PreReleases bool
	Proxy       string
	Source      string
}

// install keeps the proxy and the source out of the command line, since their addresses often hold passwords.
func (o installOptions) install(env *states.Env, w host.Writer, c client, names ...string) (string, error) {
	tool.DropFalse(&o.Version, &o.Proxy, &o.Source)
	settings := tool.FlagIf(o.Proxy != "", "http_proxy="+o.Proxy, "https_proxy="+o.Proxy)
	if o.Source != "" {
		path, remove, err := c.stageSource(env, o.Source)
		if err != nil {
			return "", err
		}
		defer remove()
		settings = append(settings, "GEMRC="+strings.TrimPrefix(w.Getenv("GEMRC")+":"+path, ":"))
	}
	return c.change(env, w, settings, names, slices.Concat([]string{"install"},
		tool.FlagIf(o.Version != "", "--version", o.Version),
		tool.FlagIf(!o.Rdoc || !o.Ri, "--no-document"),
		tool.FlagIf(o.PreReleases, "--prerelease"))...)
}

// stageSource writes a temporary gemrc, which has one source more than the user's own.
func (c client) stageSource(env *states.Env, address string) (path string, remove func(), err error) {
	addresses, err := c.sources(env)
	if err != nil {
		return "", nil, err
	}
	gemrc := ":sources:\n"
	for _, address := range append(addresses, strings.TrimSuffix(address, "/")+"/") {
		gemrc += "- " + strconv.Quote(address) + "\n"
	}
	tool.DropFalse(&c.Runas)
	return tool.Tool{Runas: c.Runas}.Stage(env, source.Inline(gemrc), ".yaml")
}
