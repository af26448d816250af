package slsutil

import (
	"fmt"
	"regexp"

	"formula/jinja/value"
	"formula/states"
)

type importArgs struct {
	Path string `arg:",required"`
}

type loadMapArgs struct {
	Path  string `arg:",required"`
	Value string `arg:",required"`
}

func init() {
	states.RegisterFunction("jinja.load_map", "Returns a variable that a template such as map.jinja sets.", loadMap)
	for _, format := range []string{"yaml", "json"} {
		states.RegisterFunction("jinja.import_"+format, "Returns what import_"+format+" makes of a file.",
			func(env *states.Env, args *importArgs) (any, error) {
				return imported(env, fmt.Sprintf("import_%s %s as data", format, value.Repr(args.Path)))
			})
	}
}

func loadMap(env *states.Env, args *loadMapArgs) (any, error) {
	if isName, _ := regexp.MatchString(`^\w+$`, args.Value); !isName {
		return nil, fmt.Errorf("'%s' is not the name of a variable", args.Value)
	}
	return imported(env, fmt.Sprintf("from %s import %s as data with context", value.Repr(args.Path), args.Value))
}

// imported runs a statement that sets the variable data, and returns that as JSON would carry it.
func imported(env *states.Env, statement string) (any, error) {
	template := "{% " + statement + " %}{{ [data] | tojson }}"
	document := states.Document{Content: []byte(template), Path: "<string>", Saltenv: env.Saltenv}
	wrapped, err := env.Renderer.Data(env, "jinja|json", document)
	if err != nil {
		return nil, err
	}
	return value.OneOrMany(wrapped)[0], nil
}
