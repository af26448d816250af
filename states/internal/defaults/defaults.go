package defaults

import (
	"errors"
	"io/fs"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/diag"
	"formula/jinja/json"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
	"formula/states/internal/shared/lookup"
)

func init() {
	states.RegisterFunction("defaults.get",
		"Returns a value from a formula's defaults.yaml or defaults.json, by a path such as formula:a:b.", get)
	states.RegisterFunction("defaults.merge", "Merges one dict into another, recursively.", mergeInto)
	states.RegisterFunction("defaults.update", "Merges each value of a dict over the same defaults.", update)
	states.RegisterFunction("defaults.deepcopy", "Copies a value and all that it holds.",
		func(_ *states.Env, args *deepcopyArgs) (any, error) { return value.DeepCopy(args.Source), nil })
}

type deepcopyArgs struct {
	Source any `arg:",required"`
}

type getArgs struct {
	Key     string `arg:",required"`
	Default bind.Optional
}

func get(env *states.Env, args *getArgs) (any, error) {
	formula, path, _ := strings.Cut(args.Key, ":")
	defaults, err := load(env, formula)
	if err != nil || path == "" {
		return defaults, err
	}
	return lookup.Get(defaults, path, ":", lookup.Or(args.Default, "")), nil
}

func load(env *states.Env, formula string) (any, error) {
	for _, format := range []string{"yaml", "json"} {
		document, err := states.ReadDocument(env.Files, "base", formula+"/defaults."+format)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		return parse(format, document)
	}
	return nil, nil
}

func parse(format string, document states.Document) (data any, err error) {
	text, err := diag.Text(document.Path, document.Content)
	if err != nil {
		return nil, err
	}
	if format == "json" {
		data, err = json.Load(text)
	} else {
		data, err = yaml.Load(text, yaml.LoadOptions{File: document.Path, Unordered: true})
	}
	if data == nil {
		data = value.NewDict()
	}
	return data, err
}

type mergeArgs struct {
	Dest        any `arg:",required"`
	Src         any `arg:",required"`
	MergeLists  bool
	InPlace     bool `default:"true"`
	ConvertNone bool `default:"true"`
}

func dictOrNone(name string, v any, convertNone bool) *value.Dict {
	if v == nil && convertNone {
		return value.NewDict()
	}
	return lookup.Dict(name, v)
}

// destination is the dict to change: dest itself, or a copy.
func destination(dest any, inPlace, convertNone bool) *value.Dict {
	dict := dictOrNone("the destination of a merge", dest, convertNone && !inPlace)
	if inPlace {
		return dict
	}
	return dict.DeepCopy()
}

func mergeInto(_ *states.Env, args *mergeArgs) (any, error) {
	dest := destination(args.Dest, args.InPlace, args.ConvertNone)
	merge.Update(dest, dictOrNone("the source of defaults.merge", args.Src, args.ConvertNone), args.MergeLists)
	return dest, nil
}

type updateArgs struct {
	Dest        any  `arg:",required"`
	Defaults    any  `arg:",required"`
	MergeLists  bool `default:"true"`
	InPlace     bool `default:"true"`
	ConvertNone bool `default:"true"`
}

func update(_ *states.Env, args *updateArgs) (any, error) {
	nodes := destination(args.Dest, args.InPlace, args.ConvertNone)
	for name, node := range nodes.All() {
		merged := dictOrNone("the defaults of defaults.update", args.Defaults, args.ConvertNone).DeepCopy()
		own := dictOrNone("each value that defaults.update merges", node, args.ConvertNone)
		merge.Update(merged, own, args.MergeLists)
		nodes.Set(name, merged)
	}
	return nodes, nil
}
