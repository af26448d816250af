// Package npm installs Node.js packages, for the whole host or in a project's folder.
package npm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/json"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// client runs npm in a project's folder or, without one, on the global packages.
type client struct {
	env       *states.Env
	dir       string
	user      string
	registry  string
	variables any
}

// run leaves npm's status to the caller. The registry goes in a variable, since its address may hold a password.
func (c client) run(runner host.Runner, command []string, operands ...string) (host.Exit, error) {
	tool.DropFalse(&c.dir, &c.registry)
	given, err := tool.EnvPairs(c.variables)
	if err != nil {
		return host.Exit{}, err
	}
	variables := slices.Concat([]string{"npm_config_update_notifier=false"}, given,
		tool.FlagIf(c.registry != "", "npm_config_registry="+c.registry))
	argv := slices.Concat([]string{"npm", "--loglevel=error"}, command, tool.FlagIf(c.dir == "", "--global"))
	if len(operands) > 0 {
		argv = slices.Concat(argv, []string{"--"}, operands)
	}
	return tool.Tool{Runas: c.user, Cwd: c.dir, Env: variables}.With(c.env, runner, argv...)
}

// failure is npm's own words.
func failure(exit host.Exit, err error) error {
	if err != nil || exit.Code == 0 {
		return err
	}
	return errors.New(cmp.Or(exit.Stderr, exit.Err("npm").Error()))
}

// readReport finds the JSON that npm prints last, after whatever a project's scripts and a dry run have printed.
func readReport(out string) (report *value.Dict, found bool) {
	start := strings.LastIndex("\n"+out, "\n{")
	if start < 0 {
		return nil, false
	}
	data, _ := json.Load(out[start:]) // other text is no report
	report, found = data.(*value.Dict)
	return report, found
}

// list describes each package by its name. npm also fails over a tree that lacks some, and still describes it.
func (c client) list(flags []string, operands ...string) (*value.Dict, error) {
	exit, err := c.run(c.env.Host.Ask, append([]string{"list", "--json"}, flags...), operands...)
	if err != nil {
		return nil, err
	}
	report, found := readReport(exit.Stdout)
	isBroken := report.Has("error") && report.Child("error").Text("code") != "ELSPROBLEMS"
	if !found || isBroken {
		return nil, cmp.Or(failure(exit, nil), fmt.Errorf("npm list printed no JSON: %s", exit.Stdout))
	}
	return cmp.Or(report.Child("dependencies"), value.NewDict()), nil
}

var topLevel = []string{"--depth=0"}

type listKey struct{ dir, user, variables string }

// installed lists the top-level packages once for all the states that change nothing.
func (c client) installed() (*value.Dict, error) {
	key := listKey{c.dir, cmp.Or(c.user, c.env.Host.Settings().RunAs), value.Repr(c.variables)}
	return states.Fact(c.env.Run, key, func() (*value.Dict, error) { return c.list(topLevel) })
}

// install installs packages or, given none, the project's dependencies. It returns npm's report, or else its words.
func (c client) install(runner host.Runner, flags []string, packages ...string) (any, error) {
	exit, err := c.run(runner, append([]string{"install", "--json"}, flags...), packages...)
	if err := failure(exit, err); err != nil {
		return nil, err
	}
	if report, found := readReport(exit.Stdout); found {
		return report, nil
	}
	return exit.Stdout, nil
}

// dryRun also keeps the project's own scripts from running, which some versions run in a dry run.
var dryRun = []string{"--dry-run", "--ignore-scripts", "--no-audit"}

func (c client) uninstall(w host.Writer, name string) error {
	return failure(c.run(w.Run, []string{"uninstall"}, name))
}
