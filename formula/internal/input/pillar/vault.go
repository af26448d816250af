package pillar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
)

// vaultSettings are the options under "vault" in ext_pillar. Salt 3007 calls the first one path.
type vaultSettings struct {
	Conf          string
	NestingKey    string
	MergeStrategy string
	MergeLists    bool
	Path          string
}

// fromVault reads the secrets at a path such as secret/roles/{pillar[roles]}. One that is not there gives nothing.
func fromVault(c *compilation, soFar *value.Dict, settings any) (*value.Dict, error) {
	options, err := bind.Into[vaultSettings](asArguments(settings))
	if err != nil {
		return nil, err
	}
	words := strings.Fields(cmp.Or(options.Conf, options.Path))
	if len(words) == 0 {
		return nil, errors.New("it needs a path, as in: vault: path=secret/minions/{minion}")
	}
	named := max(slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "path=") }), 0)
	paths, err := expandPath(strings.TrimPrefix(words[named], "path="), c.env.Opts.Text("id"), soFar)
	if err != nil {
		return nil, err
	}
	strategy := cmp.Or(options.MergeStrategy, c.env.Opts.Text("pillar_source_merging_strategy"))
	mergeLists := options.MergeLists || c.env.Opts.Flag("pillar_merge_lists")
	data := value.NewDict()
	for _, path := range paths {
		args := value.Args{Positional: []any{path}, Keywords: value.NewDict("default", value.NewDict())}
		secret, err := states.RegisteredFunction("vault.read_secret").Call(c.env, args)
		if err != nil {
			return nil, err
		}
		mapping, _ := secret.(*value.Dict)
		data, err = merge.Merge(data, mapping, strategy, mergeLists)
		if err != nil {
			return nil, err
		}
	}
	if options.NestingKey != "" {
		return value.NewDict(options.NestingKey, data), nil
	}
	return data, nil
}

// expandPath fills in {minion} and {pillar[a][b]}. A list gives a path for each item, and a missing key gives none.
func expandPath(pattern, id string, pillar *value.Dict) ([]string, error) {
	before, after, opened := strings.Cut(pattern, "{")
	field, after, closed := strings.Cut(after, "}")
	if !opened || !closed {
		return []string{pattern}, nil
	}
	var filling any = id
	if keys, ok := strings.CutPrefix(field, "pillar["); ok {
		filling, _ = merge.Traverse(pillar, strings.TrimSuffix(keys, "]"), "][")
	} else if field != "minion" {
		return nil, fmt.Errorf("a path may hold {minion} and {pillar[KEY]}, but not {%s}", field)
	}
	var paths []string
	for _, item := range value.Strs(value.OneOrMany(filling)) {
		endings, err := expandPath(strings.ReplaceAll(after, "{"+field+"}", item), id, pillar)
		if err != nil {
			return nil, err
		}
		for _, ending := range endings {
			paths = append(paths, before+item+ending)
		}
	}
	return paths, nil
}
