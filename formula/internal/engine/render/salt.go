package render

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"formula/formula/internal/engine/python"
	"formula/formula/internal/engine/saltnames"
	"formula/jinja/value"
	"formula/states"
)

// functions is the variable salt.
type functions struct{ env *states.Env }

// Attr gives a function by its full name, or else a module.
func (f functions) Attr(name string) (any, bool) {
	switch {
	case strings.Contains(name, "."):
		return f.find(name), true
	case name == "get":
		return value.Func(f.get), true
	case name == "keys":
		return value.Func(f.keys), true
	case builtinModules()[name] || slices.ContainsFunc(f.env.Modules.FunctionNames(f.env), inModule(name)):
		return module{f, name}, true
	case saltnames.Loads(f.env, name) || f.env.Opts.Flag("with_salt"):
		return module{f, name}, true
	case saltnames.HasModule(name):
		return f.undefined("the module '" + name + "' is not available: " + saltnames.ErrOnlyInSalt.Error()), true
	}
	return f.undefined("there is no execution module '" + name + "'"), true
}

func inModule(name string) func(string) bool {
	return func(function string) bool { return strings.HasPrefix(function, name+".") }
}

var builtinModules = sync.OnceValue(func() map[string]bool {
	modules := map[string]bool{}
	for _, function := range states.RegisteredFunctionNames() {
		name, _, _ := strings.Cut(function, ".")
		modules[name] = true
	}
	return modules
})

func (f functions) undefined(hint string) *value.Undefined {
	return &value.Undefined{Hint: hint, Lenient: f.env.Opts.Flag("allow_undefined")}
}

// find gives an Undefined if Salt would not have the function here either.
// One that formula lacks fails when it is called.
func (f functions) find(name string) any {
	found, err := f.env.Modules.Function(f.env, name)
	if err == nil && !found.IsUsable(f.env) {
		missing := strings.Join(found.Programs, " or ")
		return f.undefined("the function '" + name + "' is not available: " + missing + " is not installed")
	}
	if err == nil {
		return function{f.env, found}
	}
	if !saltnames.Exists(f.env, name, err) {
		return f.undefined("the function " + err.Error())
	}
	fail := func(*states.Env, value.Args) (any, error) { return nil, err }
	return function{f.env, &states.Function{Name: name, Call: fail}}
}

// Contains is "'a.b' in salt". It gives Salt's answer, so that a template takes the same branch as under Salt.
func (f functions) Contains(item any) (bool, error) {
	name := value.Str(item)
	found, err := f.env.Modules.Function(f.env, name)
	if err == nil && !found.IsUsable(f.env) {
		return false, nil
	}
	if err != nil && !errors.As(err, new(*states.NotFoundError)) && !errors.As(err, new(*python.Unavailable)) {
		return false, err
	}
	return strings.Contains(name, ".") && saltnames.Exists(f.env, name, err), nil
}

// keys leaves out the functions whose program is not installed.
func (f functions) keys(value.Args) (any, error) {
	names := value.NewList()
	for _, name := range f.env.Modules.FunctionNames(f.env) {
		builtIn := states.RegisteredFunction(name)
		usable := builtIn == nil || builtIn.IsUsable(f.env)
		if !usable {
			usable, _ = f.Contains(name) // the formula may bring its own
		}
		if usable {
			names.Append(name)
		}
	}
	return names, nil
}

func (f functions) get(args value.Args) (any, error) {
	if len(args.Positional) == 0 {
		return nil, errors.New("salt.get needs the name of a function")
	}
	if found, err := f.Contains(args.Positional[0]); !found {
		return append(slices.Clip(args.Positional), nil)[1], err
	}
	return f.find(value.Str(args.Positional[0])), nil
}

func (functions) TypeName() string { return "salt" }
func (functions) Repr() string     { return "<salt functions>" }

// module is salt.name.
type module struct {
	functions functions
	name      string
}

func (m module) Attr(name string) (any, bool) { return m.functions.find(m.name + "." + name), true }
func (module) TypeName() string               { return "module" }
func (m module) Repr() string                 { return "<module " + m.name + ">" }

type function struct {
	env      *states.Env
	function *states.Function
}

// Call keeps the status of a command that a template runs out of the run's own.
func (f function) Call(args value.Args) (any, error) {
	defer f.env.Run.SetRetcode(f.env.Run.Retcode())
	return f.function.Call(f.env.CalledFrom(states.FromTemplate), args)
}
func (function) TypeName() string { return "function" }
func (f function) Repr() string   { return "<function " + f.function.Name + ">" }
