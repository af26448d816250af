// Package pillar compiles a host's pillar from the pillar roots, external pillars and files named on the command line.
package pillar

import (
	"cmp"
	"errors"
	"fmt"

	"formula/formula/internal/input/fileserver"
	"formula/formula/internal/input/gitfs"
	"formula/formula/internal/input/top"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
)

// Given is pillar that comes from neither the roots nor an external source.
type Given struct {
	Settings *value.Dict // the setting "pillar", which all else is merged over
	Files    []string    // named on the command line, and merged over the roots and external sources in order
}

// compilation is one pass over a host's pillar sources.
type compilation struct {
	env          *states.Env // its files are the pillar roots
	request      states.PillarRequest
	stateFiles   states.FileServer
	repositories *gitfs.Repositories

	faults   []error
	messages []string // for the _errors key
}

// Compile returns the pillar of env's host. On an error it also returns what did compile, with Salt's "_errors" key.
func Compile(env *states.Env, request states.PillarRequest, given Given) (*value.Dict, error) {
	roots, err := fileserver.New(env.Opts.Child("pillar_roots"), nil)
	if err != nil {
		return nil, err
	}
	own := *env
	own.Files = roots
	own.Modules = withStateFiles{env.Modules, env.Files}
	own.Pillar = given.Settings.DeepCopy() // what top files and templates see
	own.Pillar.Update(env.Pillar.DeepCopy())
	c := &compilation{env: &own, request: request, stateFiles: env.Files, repositories: fileserver.Repositories(env)}

	var data *value.Dict
	if env.Opts.Flag("ext_pillar_first") {
		external := c.addExternal(value.NewDict())
		own.Pillar = c.merge(given.Settings.DeepCopy(), external)
		data = c.merge(external, c.readRoots(roots, request.Override))
	} else {
		data = c.addExternal(c.readRoots(roots, request.Override))
	}
	if given.Settings.Len() > 0 && env.Opts.Flag("ssh_merge_pillar") {
		data = c.merge(given.Settings.DeepCopy(), data)
	}
	for _, path := range given.Files {
		data = c.merge(data, c.readFile(path))
	}
	data = c.merge(data, request.Override)
	c.decrypt(data)
	if env.Opts.Flag("pillar_opts") {
		data.Set("master", masterOpts(env.Opts))
	}
	if len(c.faults) > 0 {
		data.Set("_errors", value.ListOf(c.messages))
	}
	return data, errors.Join(c.faults...)
}

// saltenv is the one that the run is confined to, or "".
func (c *compilation) saltenv() string { return cmp.Or(c.request.Saltenv, c.env.Opts.Text("saltenv")) }

// pillarenv is the one that the run is confined to, or "".
func (c *compilation) pillarenv() string {
	pillarenv := cmp.Or(c.request.Pillarenv, c.env.Opts.Text("pillarenv"))
	if pillarenv == "" && c.env.Opts.Flag("pillarenv_from_saltenv") {
		return c.saltenv()
	}
	return pillarenv
}

// requestedOpts are the settings, with the environments that this compilation is for.
func (c *compilation) requestedOpts() *value.Dict {
	opts := c.env.Opts.Copy()
	for name, chosen := range map[string]string{"saltenv": c.saltenv(), "pillarenv": c.pillarenv()} {
		if chosen != "" {
			opts.Set(name, chosen)
		}
	}
	return opts
}

// readRoots merges the SLS files that the top files of roots give this host, over a copy of start.
func (c *compilation) readRoots(roots states.FileServer, start *value.Dict) *value.Dict {
	env := *c.env
	env.Files = roots
	choices, err := top.Pillar(&env, c.pillarenv())
	if err != nil {
		c.fail(err)
	}
	data := c.merge(value.NewDict(), start)
	for _, choice := range choices {
		names, err := top.Expand(roots, choice.Saltenv, choice.Names)
		if err != nil {
			c.fail(err)
		}
		tree := c.newTree(roots, choice.Saltenv)
		tree.optional = choice.Optional
		for _, sls := range names {
			data = c.merge(data, tree.readSLS(sls, nil, "the pillar top file"))
		}
	}
	return data
}

// merge lays later over earlier, by the configured strategy. It may change earlier, and never changes later.
func (c *compilation) merge(earlier, later *value.Dict) *value.Dict {
	if later.Len() == 0 {
		return earlier
	}
	strategy, mergeLists := c.env.Opts.Text("pillar_source_merging_strategy"), c.env.Opts.Flag("pillar_merge_lists")
	if strategy == "smart" || strategy == "recurse" { // in place, since a copy for each file would be quadratic
		merge.Update(earlier, later.DeepCopy(), mergeLists)
		return earlier
	}
	merged, err := merge.Merge(earlier, later.DeepCopy(), strategy, mergeLists)
	if err != nil {
		c.fail(fmt.Errorf("pillar_source_merging_strategy: %w", err))
		return earlier
	}
	return merged
}

func (c *compilation) fail(err error) { c.failAs(err.Error(), err) }

func (c *compilation) failAs(message string, err error) {
	c.faults = append(c.faults, err)
	c.messages = append(c.messages, message)
}

func masterOpts(opts *value.Dict) *value.Dict {
	copied := opts.Copy()
	copied.Delete("grains")
	copied.Delete("pillar")
	return copied
}

// withStateFiles gives functions the file roots, though the pillar file that calls them imports from the pillar roots.
type withStateFiles struct {
	states.Modules
	files states.FileServer
}

func (m withStateFiles) Function(env *states.Env, name string) (*states.Function, error) {
	function, err := m.Modules.Function(m.restore(env), name)
	if err != nil {
		return nil, err
	}
	wrapped := *function
	wrapped.Call = func(env *states.Env, args value.Args) (any, error) { return function.Call(m.restore(env), args) }
	return &wrapped, nil
}

func (m withStateFiles) restore(env *states.Env) *states.Env {
	restored := *env
	restored.Files = m.files
	return &restored
}
