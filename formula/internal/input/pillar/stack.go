package pillar

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/input/datafile"
	"formula/jinja/bind"
	"formula/jinja/diag"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

// fromStack is PillarStack: each configuration file lists YAML files, and each of those sees what the earlier ones gave.
func fromStack(c *compilation, soFar *value.Dict, settings any) (*value.Dict, error) {
	named, err := c.stackConfigurations(soFar, settings)
	if err != nil {
		return nil, err
	}
	_, chosen := settings.(*value.Dict)
	if !chosen && len(named) > 0 && !slices.ContainsFunc(named, datafile.IsFile) {
		return nil, fmt.Errorf("there is no file %s", strings.Join(named, " or "))
	}
	stack := value.NewDict()
	for _, path := range named {
		if !datafile.IsFile(path) {
			c.env.Log.Warn("ext_pillar stack: there is no file " + path)
			continue
		}
		stack, err = c.readStack(path, stack, soFar)
		if err != nil {
			return nil, err
		}
	}
	return stack, nil
}

// stackConfigurations reads a list of files, or choices such as {"grains:role": {web: FILE}}.
func (c *compilation) stackConfigurations(soFar *value.Dict, settings any) ([]string, error) {
	choices, ok := settings.(*value.Dict)
	if !ok {
		return value.Strs(value.OneOrMany(settings)), nil
	}
	pillarenv := cmp.Or(c.pillarenv(), c.saltenv(), "base")
	subjects := map[string]*value.Dict{"pillar": soFar, "grains": c.env.Grains, "opts": c.requestedOpts()}
	var paths []string
	for _, choice := range choices.Names() {
		kind, key, _ := strings.Cut(choice, ":")
		if subjects[kind] == nil {
			return nil, fmt.Errorf("'%s' must begin with pillar:, grains: or opts:", choice)
		}
		actual, _ := merge.Traverse(subjects[kind], key, ":")
		var files any
		for wanted, given := range choices.Child(choice).All() {
			if wanted == "__env__" {
				wanted = pillarenv
			}
			if value.Equal(wanted, actual) {
				files = given
			}
		}
		for _, path := range value.Strs(value.OneOrMany(files)) {
			paths = append(paths, strings.ReplaceAll(path, "__env__", pillarenv))
		}
	}
	return paths, nil
}

func (c *compilation) readStack(configuration string, stack, soFar *value.Dict) (*value.Dict, error) {
	env := *c.env
	env.Opts = c.requestedOpts()
	base := filepath.Dir(configuration)
	folder, err := datafile.Open(&env, base, value.NewDict(
		"pillar", soFar, "pillarenv", env.Opts.Get("pillarenv"),
		"__stack__", value.NewDict("traverse", value.Func(traverse), "cfg_path", configuration)))
	if err != nil {
		return nil, err
	}
	listing, err := folder.Text(configuration, value.NewDict("stack", stack))
	if err != nil {
		return nil, err
	}
	for _, pattern := range stackPatterns(listing) {
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(base, pattern)
		}
		for _, path := range c.env.Host.Glob(pattern) {
			layer, err := folder.Mapping(path, value.NewDict("stack", stack, "ymlpath", path))
			if err != nil {
				return nil, err
			}
			stack, err = stackMappings(stack, value.Unaliased(layer).(*value.Dict))
			if err != nil {
				return nil, &diag.Error{Position: diag.Position{File: path}, Err: err}
			}
		}
	}
	return stack, nil
}

// stackPatterns reads a configuration file, which is a YAML list or has one pattern on each line.
func stackPatterns(listing string) []string {
	lines := strings.Split(listing, "\n")
	parsed, _ := yaml.Load(listing, yaml.LoadOptions{})
	if list, ok := parsed.(*value.List); ok {
		lines = value.Strs(list.Items)
	}
	var patterns []string
	for _, line := range lines {
		if pattern := strings.TrimSpace(line); pattern != "" {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

type traverseArgs struct {
	Data      any `arg:",required"`
	Key       any `arg:",required"`
	Default   any
	Delimiter string `default:":"`
}

// traverse is the templates' __stack__['traverse'].
func traverse(given value.Args) (any, error) {
	args, err := bind.Into[traverseArgs](given)
	if err != nil {
		return nil, err
	}
	if found, ok := merge.TraverseKey(args.Data, args.Key, args.Delimiter); ok {
		return found, nil
	}
	return args.Default, nil
}
