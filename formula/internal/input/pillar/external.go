package pillar

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"formula/formula/internal/input/reclass"
	"formula/formula/internal/input/saltclass"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
	"formula/states/host"
)

// source is one kind of ext_pillar. It is given what earlier sources gave, and its own part of the configuration.
type source func(c *compilation, soFar *value.Dict, settings any) (*value.Dict, error)

// externals are the built-in sources by name.
var externals = map[string]source{
	"cmd_json":  fromCommand(json.Load),
	"cmd_yaml":  fromCommand(func(text string) (any, error) { return yaml.Load(text, yaml.LoadOptions{}) }),
	"file_tree": fromFileTree,
	"git":       fromGit,
	"stack":     fromStack,
	"vault":     fromVault,
	"reclass": func(c *compilation, _ *value.Dict, settings any) (*value.Dict, error) {
		return reclass.Pillar(c.env, settings)
	},
	"saltclass": func(c *compilation, soFar *value.Dict, settings any) (*value.Dict, error) {
		return saltclass.Pillar(c.env, soFar, settings)
	},
}

// addExternal merges each source of the ext_pillar setting over data, in order.
func (c *compilation) addExternal(data *value.Dict) *value.Dict {
	items := value.OneOrMany(c.env.Opts.Get("ext_pillar"))
	if len(items) > 0 {
		data = c.merge(data, c.request.Override) // so that the sources see it
	}
	excluded := value.Strs(value.OneOrMany(c.env.Opts.Get("exclude_ext_pillar")))
	for _, item := range items {
		entry, ok := item.(*value.Dict)
		if !ok {
			c.fail(errors.New("each item of the ext_pillar setting must map a name to its settings"))
		}
		for _, name := range entry.Names() {
			if slices.Contains(excluded, name) {
				continue
			}
			read, err := c.findSource(name)
			if err != nil {
				c.fail(err)
				continue
			}
			more, err := read(c, data, entry.Get(name))
			if err != nil {
				c.fail(fmt.Errorf("ext_pillar %s: %w", name, err))
			}
			data = c.merge(data, more)
		}
	}
	return data
}

// findSource prefers the site's own _pillar/NAME.py.
func (c *compilation) findSource(name string) (source, error) {
	env := *c.env
	env.Files = c.stateFiles
	own, err := env.SiteFunction("pillar", name+".ext_pillar")
	if inSalt := env.SaltPlugin("pillar", name); inSalt != nil && (err != nil || own == nil && externals[name] == nil) {
		own, err = inSalt, nil
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("ext_pillar %s: %w", name, err)
	case own != nil:
		return fromSiteFunction(own), nil
	case externals[name] == nil:
		known := strings.Join(slices.Sorted(maps.Keys(externals)), ", ")
		return nil, fmt.Errorf("the ext_pillar '%s' is not supported; formula has %s, and --with-salt adds Salt's", name, known)
	}
	return externals[name], nil
}

// fromSiteFunction calls ext_pillar(minion_id, pillar, ...).
func fromSiteFunction(function *states.Function) source {
	return func(c *compilation, soFar *value.Dict, settings any) (*value.Dict, error) {
		env := *c.env
		env.Files = c.stateFiles
		env.Opts = c.requestedOpts()
		args := asArguments(settings)
		args.Positional = append([]any{env.Opts.Get("id"), soFar}, args.Positional...)
		data, err := function.Call(&env, args)
		mapping, ok := data.(*value.Dict)
		if err == nil && !ok && value.Truth(data) {
			err = fmt.Errorf("it returned a %s, not a mapping", value.TypeName(data))
		}
		return mapping, err
	}
}

// asArguments passes a source's settings as Salt does: a mapping as keywords, a list as several arguments, or else one.
func asArguments(settings any) value.Args {
	switch settings := settings.(type) {
	case *value.Dict:
		return value.Args{Keywords: settings}
	case *value.List:
		return value.Positional(settings.Items...)
	}
	return value.Positional(settings)
}

// fromCommand reads what a command prints. %s in the command stands for the host's ID.
func fromCommand(load func(text string) (any, error)) source {
	return func(c *compilation, _ *value.Dict, command any) (*value.Dict, error) {
		env := c.env
		argv, err := host.Split(value.Str(command))
		if err != nil {
			return nil, err
		}
		for i, word := range argv {
			argv[i] = strings.ReplaceAll(word, "%s", env.Opts.Text("id"))
		}
		text, err := env.Host.Output(env.Context, argv...)
		if err != nil {
			return nil, err
		}
		data, err := load(text)
		mapping, ok := data.(*value.Dict)
		if err == nil && !ok && data != nil {
			err = fmt.Errorf("the command printed a %s, not a mapping", value.TypeName(data))
		}
		return mapping, err
	}
}
