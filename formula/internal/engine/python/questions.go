package python

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"formula/formula/internal/engine/saltnames"
	"formula/formula/internal/wire"
	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
)

// question is what Python is waiting for. A call made to answer it says so, and runs in the thread that asked.
type question struct {
	from      *process
	id, depth int
}

type questionKey struct{}

// mostDepth ends a recursion through both sides well before Python's own limit.
const mostDepth = 30

func questionOf(env *states.Env) question {
	q, _ := env.Context.Value(questionKey{}).(question)
	return q
}

type answerer func(env *states.Env, params *value.Dict) (any, error)

// handlers are all that Python can ask or tell.
func (r *Runtime) handlers(p *process) map[string]wire.Handler {
	handlers := map[string]wire.Handler{
		"environ": func(_ context.Context, params *value.Dict) (any, error) {
			p.environ.take(params.Child("changes"))
			return nil, nil
		},
		"log": func(ctx context.Context, params *value.Dict) (any, error) {
			level, _ := value.AsInt(params.Get("level"))
			p.output.log.Log(ctx, logLevel(level), params.Text("text"))
			return nil, nil
		},
	}
	for method, answer := range map[string]answerer{
		"get": get, "set": set, "keys": keys, "log_level": leastLevel, "built_in": builtIn, "yaml_load": loadYAML, "yaml_dump": dumpYAML,
		"read": readServed, "render": renderText, "source": r.serveSource, "find": r.whoHas, "names": r.allNames, "call": p.callBack,
	} {
		handlers[method] = p.inCall(answer)
	}
	return handlers
}

// inCall answers with the environment of the call that asks.
func (p *process) inCall(answer answerer) wire.Handler {
	return func(connection context.Context, params *value.Dict) (any, error) {
		outer, ok := p.calls.Load(params.Get("call"))
		if !ok {
			return nil, errors.New("formula cannot be called after the function that it called has returned")
		}
		env := outer.(*states.Env).WithTest(params.Flag("test")).CalledFrom(states.FromState)
		id, _ := value.AsInt(params.Get("question"))
		ctx, cancel := context.WithCancel(context.WithValue(env.Context, questionKey{}, question{p, id, questionOf(env).depth + 1}))
		defer cancel()
		defer context.AfterFunc(connection, cancel)()
		env.Context = ctx
		return answer(env, params)
	}
}

func data(env *states.Env, params *value.Dict) *value.Dict {
	return map[string]*value.Dict{"grains": env.Grains, "pillar": env.Pillar, "opts": env.Opts, "low": env.Chunk}[params.Text("data")]
}

// get returns a list of the value, which is empty if there is none.
func get(env *states.Env, params *value.Dict) (any, error) {
	if found, ok := data(env, params).Lookup(params.Get("key")); ok {
		return value.NewList(found), nil
	}
	return value.NewList(), nil
}

func set(env *states.Env, params *value.Dict) (any, error) {
	switch dict := data(env, params); {
	case params.Text("data") == "low":
		return nil, errors.New("__low__ cannot be changed")
	case params.Has("value"):
		dict.Set(params.Get("key"), params.Get("value"))
	default:
		dict.Delete(params.Get("key"))
	}
	return nil, nil
}

func keys(env *states.Env, params *value.Dict) (any, error) {
	return value.NewList(data(env, params).Keys()...), nil
}

// logLevel maps Python's levels, ten apart from 20 for info, to slog's, four apart from 0.
func logLevel(python int) slog.Level { return slog.Level((python - 20) * 4 / 10) }

func leastLevel(env *states.Env, _ *value.Dict) (any, error) {
	level := 1
	for level <= 50 && !env.Log.Enabled(env.Context, logLevel(level)) {
		level++
	}
	return level, nil
}

func loadYAML(_ *states.Env, params *value.Dict) (any, error) {
	return yaml.Load(params.Text("text"), yaml.LoadOptions{Plain: params.Flag("plain")})
}

func dumpYAML(_ *states.Env, params *value.Dict) (any, error) {
	options := yaml.DumpOptions{Flow: yaml.Block}
	if params.Get("flow") == nil {
		options.Flow = yaml.Auto
	} else if params.Flag("flow") {
		options.Flow = yaml.Flow
	}
	options.Unsorted, options.ExplicitStart = params.Flag("unsorted"), params.Flag("explicit_start")
	options.ASCII = params.Flag("ascii")
	options.Indent, _ = value.AsInt(params.Get("indent"))
	options.Width, _ = value.AsInt(params.Get("width"))
	return yaml.Dump(params.Get("value"), options)
}

func (r *Runtime) serveSource(env *states.Env, params *value.Dict) (any, error) {
	name := params.Text("name")
	kind, _, _ := strings.Cut(strings.TrimPrefix(name, "_"), "/")
	f, err := r.folder(env, Kind(kind))
	if err != nil {
		return nil, err
	}
	if s := f.source(name); s != nil {
		return value.NewDict("name", name, "path", s.path, "source", value.Bytes(s.text), "is_package", s.isPackage), nil
	}
	return nil, nil
}

// whoHas returns the name of the file that has a function, or else whether Salt would have it.
// If formula then lacks it, the call fails by name, where a plain no would change what a module does in silence.
func (r *Runtime) whoHas(env *states.Env, params *value.Dict) (any, error) {
	kind, name := Kind(params.Text("kind")), params.Text("name")
	var m *module
	var why *Unavailable
	if !r.HandsBack || kind != Modules && kind != States {
		m, why = r.find(env, kind, name)
	}
	var err error
	switch {
	case m != nil:
		return m.name, nil
	case kind == Modules:
		_, err = env.Modules.Function(env, name)
		return saltnames.Exists(env, name, err) || err == nil && !params.Flag("asking"), nil
	case kind == States:
		_, err = env.Modules.State(env, name)
	case why != nil && why.OnlyHere:
		return nil, why.Reason
	default:
		return false, nil
	}
	return saltnames.IsOnlyInSalt(err) || !errors.As(err, new(*states.NotFoundError)), nil
}

func (r *Runtime) allNames(env *states.Env, params *value.Dict) (any, error) {
	switch Kind(params.Text("kind")) {
	case Modules:
		return value.ListOf(env.Modules.FunctionNames(env)), nil
	case States:
		return value.ListOf(env.Modules.StateNames(env)), nil
	}
	return value.ListOf(r.Names(env, Kind(params.Text("kind")))), nil
}

// builtIn lists the functions of one of formula's own modules.
func builtIn(_ *states.Env, params *value.Dict) (any, error) {
	names, functions := states.RegisteredFunctionNames, value.NewList()
	if Kind(params.Text("kind")) == States {
		names = states.RegisteredStateNames
	}
	for _, name := range names() {
		if function, ok := strings.CutPrefix(name, params.Text("module")+"."); ok {
			functions.Append(function)
		}
	}
	return functions, nil
}

// callBack calls a function or state for Python, and returns with its result the arguments that it changed in place.
func (p *process) callBack(env *states.Env, params *value.Dict) (any, error) {
	env.Run.HostChanged() // by Python, for all we know
	args := value.Args{Positional: value.OneOrMany(params.Get("args")), Keywords: params.Child("kwargs")}
	given := flatten(args)
	before := value.OneOrMany(value.DeepCopy(value.NewList(given...)))
	isCommand := strings.HasPrefix(params.Text("name"), "cmd.")
	if isCommand {
		env.Run.SetRetcode(0)
	}
	returned, err := dispatch(env, Kind(params.Text("kind")), params.Text("name"), params.Flag("built_in"), args)
	if errors.As(err, new(*bind.Error)) {
		return nil, &wire.Error{Code: "arguments", Message: err.Error()}
	} else if err != nil {
		return nil, err
	}
	for i := range given {
		if value.Equal(given[i], before[i]) {
			given[i] = nil
		}
	}
	reply := value.NewDict("return", returned, "changed", value.NewList(given...), "environ", p.environ.changes())
	if isCommand {
		reply.Set("retcode", env.Run.Retcode())
	}
	return reply, nil
}

func dispatch(env *states.Env, kind Kind, name string, onlyBuiltIn bool, args value.Args) (any, error) {
	function, state := states.RegisteredFunction(name), states.RegisteredState(name)
	switch {
	case kind == Modules && onlyBuiltIn && function != nil:
		return function.Call(env, args)
	case kind == Modules:
		return env.Call(name, args)
	case !onlyBuiltIn || state == nil:
		var err error
		if state, err = env.Modules.State(env, name); err != nil {
			return nil, err
		}
	}
	return runState(env, state, args)
}
