package pillar

import (
	"errors"
	"fmt"
	"strings"

	"formula/formula/internal/input/reclass"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
	"formula/states/host"
)

// externals are the ext_pillar sources by name. Each is given its own part of the configuration.
var externals = map[string]func(env *states.Env, settings any) (*value.Dict, error){
	"cmd_yaml": fromCommand(func(text string) (any, error) { return yaml.Load(text, yaml.LoadOptions{}) }),
	"cmd_json": fromCommand(json.Load),
	"reclass":  reclass.Pillar,
}

func (c *compilation) addExternal(data *value.Dict) *value.Dict {
	for _, item := range value.OneOrMany(c.env.Opts.Get("ext_pillar")) {
		entry, ok := item.(*value.Dict)
		if !ok {
			c.fail(errors.New("each item of the ext_pillar setting must map a name to its settings"))
		}
		for name, settings := range entry.All() {
			read, known := externals[value.Str(name)]
			if !known {
				c.fail(fmt.Errorf("the ext_pillar '%s' is not supported", value.Str(name)))
				continue
			}
			more, err := read(c.env, settings)
			if err != nil {
				c.fail(fmt.Errorf("ext_pillar %s: %w", value.Str(name), err))
			}
			data = c.merge(data, more)
		}
	}
	return data
}

// fromCommand reads what a command prints. %s in the command stands for the host's ID.
func fromCommand(load func(text string) (any, error)) func(*states.Env, any) (*value.Dict, error) {
	return func(env *states.Env, command any) (*value.Dict, error) {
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
