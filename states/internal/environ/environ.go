package environ

import (
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/lookup"
)

func init() {
	states.RegisterFunction("environ.get", "Returns an environment variable, or a default.", get)
	states.RegisterFunction("environ.has_value", "Says whether an environment variable is set, or is set to a value.",
		hasValue)
	states.RegisterFunction("environ.item", "Returns a dict of the environment variables named.", item)
	states.RegisterFunction("environ.items", "Returns every environment variable.",
		func(env *states.Env, _ *states.NoArgs) (any, error) { return all(env.Host.Settings().Environ), nil })
	states.RegisterAction("environ.setval", "Sets an environment variable for the rest of the run.", setval)
	states.RegisterAction("environ.setenv", "Sets several environment variables for the rest of the run.", setenv)
}

func all(environ *host.Environ) *value.Dict {
	variables := value.NewDict()
	for _, pair := range environ.Pairs() {
		name, text, _ := strings.Cut(pair, "=")
		variables.Set(name, text)
	}
	return variables
}

type getArgs struct {
	Key     string `arg:",required"`
	Default bind.Optional
}

func get(env *states.Env, args *getArgs) (any, error) {
	if text, ok := env.Host.LookupEnv(args.Key); ok {
		return text, nil
	}
	return lookup.Or(args.Default, ""), nil
}

type hasValueArgs struct {
	Key   string `arg:",required"`
	Value any
}

func hasValue(env *states.Env, args *hasValueArgs) (any, error) {
	text, ok := env.Host.LookupEnv(args.Key)
	return ok && (args.Value == nil || value.Equal(args.Value, text)), nil
}

type itemArgs struct {
	Keys    []string `arg:",required"`
	Default bind.Optional
}

func item(env *states.Env, args *itemArgs) (any, error) {
	found := value.NewDict()
	for _, name := range args.Keys {
		if text, ok := env.Host.LookupEnv(name); ok {
			found.Set(name, text)
		} else {
			found.Set(name, lookup.Or(args.Default, ""))
		}
	}
	return found, nil
}

// outcome is what a variable becomes: its text, or nil for unset. Only text and False are allowed.
func outcome(name string, wanted any, falseUnsets bool) (result any, allowed bool) {
	text, isText := value.AsText(wanted)
	truth, isBool := wanted.(bool)
	isFalse := isBool && !truth
	switch {
	case name == "", strings.ContainsAny(name, "=\x00"), strings.Contains(text, "\x00"), !isText && !isFalse:
		return false, false
	case isBool && falseUnsets:
		return nil, true
	}
	return text, true
}

func put(w host.Writer, outcomes *value.Dict) {
	for name, result := range outcomes.All() {
		if text, ok := result.(string); ok {
			w.Setenv(value.Str(name), text)
		} else {
			w.Unsetenv(value.Str(name))
		}
	}
}

type setvalArgs struct {
	Key         string `arg:",required"`
	Val         any    `arg:",required"`
	FalseUnsets bool
	Permanent   bind.Ignored
}

func setval(_ *states.Env, w host.Writer, args *setvalArgs) (any, error) {
	result, allowed := outcome(args.Key, args.Val, args.FalseUnsets)
	if allowed {
		put(w, value.NewDict(args.Key, result))
	}
	return result, nil
}

// Options are those of both the function and the state environ.setenv.
type Options struct {
	FalseUnsets  bool
	ClearAll     bool
	UpdateMinion bind.Ignored
	Permanent    bind.Ignored
}

// outcomes says what each variable becomes, or names one that cannot be set.
func (o Options) outcomes(environ *host.Environ, wanted *value.Dict) (outcomes *value.Dict, refused string) {
	outcomes = value.NewDict()
	if o.ClearAll {
		for _, name := range all(environ).Names() {
			if result, _ := outcome(name, false, o.FalseUnsets); !wanted.Has(name) {
				outcomes.Set(name, result)
			}
		}
	}
	for name, v := range wanted.All() {
		result, allowed := outcome(value.Str(name), v, o.FalseUnsets)
		if !allowed {
			return nil, value.Repr(name)
		}
		outcomes.Set(name, result)
	}
	return outcomes, ""
}

type setenvArgs struct {
	Environ *value.Dict `arg:",required"`
	Options
}

func setenv(env *states.Env, w host.Writer, args *setenvArgs) (any, error) {
	outcomes, refused := args.outcomes(env.Host.Settings().Environ, args.Environ)
	if refused != "" {
		return false, nil
	}
	put(w, outcomes)
	return outcomes, nil
}
