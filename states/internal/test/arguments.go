package test

import (
	"strings"

	"formula/jinja/value"
	"formula/states"
)

type keywordArgs struct {
	Extra *value.Dict `arg:",extra"`
}

type allArgs struct {
	Rest  []any       `arg:",rest"`
	Extra *value.Dict `arg:",extra"`
}

type crossArgs struct {
	Func string `arg:",required"`
	Args []any
}

type tryArgs struct {
	Module             string `arg:",required"`
	ReturnTryException bool
	Extra              *value.Dict `arg:",extra"`
}

func init() {
	states.RegisterFunction("test.kwarg", "Returns its keyword arguments.",
		func(_ *states.Env, args *keywordArgs) (any, error) { return args.Extra, nil })
	states.RegisterFunction("test.arg", "Returns its arguments.",
		func(_ *states.Env, args *allArgs) (any, error) {
			return report(value.Tuple(args.Rest), args.Extra), nil
		})
	states.RegisterFunction("test.arg_repr", "Returns its arguments as Python would print them.",
		func(_ *states.Env, args *allArgs) (any, error) {
			return report(value.Repr(value.Tuple(args.Rest)), value.Repr(args.Extra)), nil
		})
	states.RegisterFunction("test.arg_clean",
		"Returns its arguments, less the keywords that begin with two underscores.", argClean)
	states.RegisterFunction("test.arg_type", "Returns the Python type of each argument.", argType)
	states.RegisterFunction("test.cross_test", "Calls another function with a list of arguments.",
		func(env *states.Env, args *crossArgs) (any, error) {
			return env.Call(args.Func, value.Positional(args.Args...))
		})
	states.RegisterFunction("test.try", "Calls another function, and returns None if it fails.", try)
}

func report(positional, keywords any) *value.Dict {
	return value.NewDict("args", positional, "kwargs", keywords)
}

func argClean(_ *states.Env, args *allArgs) (any, error) {
	for _, name := range args.Extra.Names() {
		if strings.HasPrefix(name, "__") {
			args.Extra.Delete(name)
		}
	}
	return report(value.Tuple(args.Rest), args.Extra), nil
}

func argType(_ *states.Env, args *allArgs) (any, error) {
	class := func(v any) string { return "<class '" + value.TypeName(v) + "'>" }
	positional, keywords := value.NewList(), value.NewDict()
	for _, v := range args.Rest {
		positional.Append(class(v))
	}
	for key, v := range args.Extra.All() {
		keywords.Set(key, class(v))
	}
	return report(positional, keywords), nil
}

func try(env *states.Env, args *tryArgs) (any, error) {
	result, err := env.Call(args.Module, value.Args{Keywords: args.Extra})
	switch {
	case err == nil:
		return result, nil
	case args.ReturnTryException:
		return err.Error(), nil
	}
	return nil, nil
}
