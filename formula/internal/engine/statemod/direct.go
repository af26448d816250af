package statemod

import (
	"os"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

// singleArgs names only what is not the state's: every other keyword is passed on.
type singleArgs struct {
	Fun        string `arg:",required"`
	Name       any    `arg:",required"`
	Test       any
	Queue      bind.Ignored
	Concurrent bind.Ignored
	Pillar     any
	Pillarenv  string
	Extra      *value.Dict `arg:",extra"`
}

type dataArgs struct {
	Data *value.Dict `arg:",required"`
	Test any
	common
}

type templateArgs struct {
	Tem string `arg:",required"`
	common
}

func init() {
	register("state.single", highstate, "Applies one state function with the given arguments.", single)
	register("state.low", "", "Applies one state, given as low data, and returns its result.", low)
	register("state.high", "", "Applies states that are given as high data.", high)
	register("state.template", highstate, "Applies an SLS file at a path on this host.", template)
	register("state.template_str", highstate, "Applies an SLS that is given as text.",
		func(env *states.Env, args *templateArgs) (any, error) {
			return applyDocument(env, args, states.Document{Content: []byte(args.Tem), Path: "<template-str>"})
		})
}

func single(env *states.Env, args *singleArgs) (any, error) {
	module, function := compile.SplitFunction(args.Fun)
	if function == "" {
		refuse(env)
		return "Invalid function passed", nil
	}
	shared := &common{Pillar: args.Pillar, Pillarenv: args.Pillarenv, Saltenv: args.Extra.Text("saltenv"), Force: true}
	session, err := shared.open(env, args.Test)
	if err != nil {
		return nil, err
	}
	args.Extra.Update(value.NewDict("state", module, "fun", function, "__id__", args.Name, "name", args.Name))
	return shared.apply(session.PlanSingle(args.Extra))
}

func low(env *states.Env, args *dataArgs) (any, error) {
	data := value.NewDict("__id__", args.Data.Get("name"))
	data.Update(args.Data)
	for _, key := range []string{"state", "fun", "name"} {
		if !data.Has(key) {
			return refuse(env, `Missing "`+key+`" data`), nil
		}
	}
	session, err := args.open(env, args.Test)
	if err != nil {
		return nil, err
	}
	returned, err := args.apply(session.PlanSingle(data))
	if err != nil {
		return nil, err
	}
	return returned.(*value.Dict).Get(compile.NewChunk(data).Tag()), nil
}

func high(env *states.Env, args *dataArgs) (any, error) {
	args.Force = true // ready data owes nothing to pillar
	session, err := args.open(env, args.Test)
	if err != nil {
		return nil, err
	}
	return args.apply(session.FromHigh(args.Data).Plan())
}

func template(env *states.Env, args *templateArgs) (any, error) {
	path := strings.TrimSuffix(args.Tem, ".sls") + ".sls"
	content, err := os.ReadFile(path)
	if err != nil {
		return refuse(env, "Specified SLS "+path+" on local filesystem cannot be found: "+err.Error()), nil
	}
	return applyDocument(env, args, states.Document{Content: content, Path: path, SLS: path})
}

func applyDocument(env *states.Env, args *templateArgs, document states.Document) (any, error) {
	session, err := args.open(env, nil)
	if err != nil {
		return nil, err
	}
	compiled, err := session.CompileDocument(document)
	if err != nil {
		return nil, err
	}
	return args.apply(compiled.Plan())
}
