// Package pillar compiles a host's pillar from the pillar roots, external pillars and files named on the command line.
package pillar

import (
	"cmp"
	"errors"
	"fmt"

	"formula/formula/internal/input/fileserver"
	"formula/formula/internal/input/top"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
)

// compilation is one pass over a host's pillar sources.
type compilation struct {
	env      *states.Env // its files are the pillar roots
	faults   []error
	messages []string // for the _errors key
}

// Compile returns the pillar of env's host, with files merged over it in order.
// On an error it also returns what did compile, with Salt's "_errors" key.
func Compile(env *states.Env, request states.PillarRequest, files []string) (*value.Dict, error) {
	roots, err := fileserver.New(env.Opts.Child("pillar_roots"), nil)
	if err != nil {
		return nil, err
	}
	own := *env
	own.Files, own.Pillar, own.Modules = roots, env.Pillar.DeepCopy(), withStateFiles{env.Modules, env.Files}
	c := &compilation{env: &own}

	var data *value.Dict
	if env.Opts.Flag("ext_pillar_first") {
		own.Pillar = c.addExternal(c.merge(value.NewDict(), request.Override))
		data = c.merge(own.Pillar, c.readRoots(request))
	} else {
		data = c.addExternal(c.readRoots(request))
	}
	for _, path := range files {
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

func (c *compilation) readRoots(request states.PillarRequest) *value.Dict {
	pillarenv := cmp.Or(request.Pillarenv, c.env.Opts.Text("pillarenv"))
	if pillarenv == "" && c.env.Opts.Flag("pillarenv_from_saltenv") {
		pillarenv = cmp.Or(request.Saltenv, c.env.Opts.Text("saltenv"))
	}
	choices, err := top.Pillar(c.env, pillarenv)
	if err != nil {
		c.fail(err)
	}
	data := c.merge(value.NewDict(), request.Override)
	for _, choice := range choices {
		names, err := top.Expand(c.env.Files, choice.Saltenv, choice.Names)
		if err != nil {
			c.fail(err)
		}
		tree := c.newTree(c.env.Files, choice.Saltenv)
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
	c.faults, c.messages = append(c.faults, err), append(c.messages, message)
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
