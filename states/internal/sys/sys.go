// Package sys describes the functions and states that a run has.
package sys

import (
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
)

// catalogue is either the functions or the states.
type catalogue struct {
	names    func(states.Modules, *states.Env) []string
	describe func(env *states.Env, name string) (doc string, signature func() *bind.Signature)
}

type patternArgs struct {
	Patterns []any       `arg:",rest"`
	Extra    *value.Dict `arg:",extra"`
}

func init() {
	functions := catalogue{states.Modules.FunctionNames, describeFunction}
	states.RegisterFunction("sys.list_functions", "Lists the functions, or those of the modules or globs named.",
		functions.list)
	states.RegisterFunction("sys.list_modules", "Lists the modules that have functions.", functions.modules)
	states.RegisterFunction("sys.doc", "Says what functions do.", functions.docs)
	states.RegisterFunction("sys.argspec", "Describes the arguments of functions.", functions.argspecs)
	all := catalogue{states.Modules.StateNames, describeState}
	states.RegisterFunction("sys.list_state_functions", "Lists the states, or those of the modules or globs named.",
		all.list)
	states.RegisterFunction("sys.list_state_modules", "Lists the modules that have states.", all.modules)
	states.RegisterFunction("sys.state_doc", "Says what states do.", all.docs)
	states.RegisterFunction("sys.state_argspec", "Describes the arguments of states.", all.argspecs)
	states.RegisterFunction("sys.reload_modules", "Makes the run look at the host afresh.",
		func(env *states.Env, _ *states.NoArgs) (any, error) {
			env.Run.HostChanged() //nolint:forbidigo // forgetting is this function's whole job
			return true, nil
		})
}

func describeFunction(env *states.Env, name string) (string, func() *bind.Signature) {
	function, err := env.Modules.Function(env, name)
	if err != nil {
		return err.Error(), nil
	}
	return function.Doc, function.Signature
}

func describeState(env *states.Env, name string) (string, func() *bind.Signature) {
	state, err := env.Modules.State(env, name)
	if err != nil {
		return err.Error(), nil
	}
	return state.Doc, state.Signature
}

// selected lists the names that a pattern picks: a module, a whole name or a glob. No pattern picks all.
func (c catalogue) selected(env *states.Env, args *patternArgs) []string {
	patterns := value.Strs(args.Patterns)
	if module := args.Extra.Text("module"); module != "" {
		patterns = append(patterns, module)
	}
	names := slices.DeleteFunc(slices.Clone(c.names(env.Modules, env)), func(name string) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern string) bool {
			return pyre.Glob(pattern, name) || strings.HasPrefix(name, strings.TrimSuffix(pattern, ".")+".")
		})
	})
	slices.Sort(names)
	return names
}

func (c catalogue) list(env *states.Env, args *patternArgs) (any, error) {
	return value.ListOf(c.selected(env, args)), nil
}

func (c catalogue) modules(env *states.Env, args *patternArgs) (any, error) {
	names := c.selected(env, args)
	for i, name := range names {
		names[i], _, _ = strings.Cut(name, ".")
	}
	return value.ListOf(slices.Compact(names)), nil
}

func (c catalogue) docs(env *states.Env, args *patternArgs) (any, error) {
	docs := value.NewDict()
	for _, name := range c.selected(env, args) {
		doc, _ := c.describe(env, name)
		docs.Set(name, doc)
	}
	return docs, nil
}

func (c catalogue) argspecs(env *states.Env, args *patternArgs) (any, error) {
	specs := value.NewDict()
	for _, name := range c.selected(env, args) {
		if _, signature := c.describe(env, name); signature != nil {
			specs.Set(name, argspec(signature()))
		}
	}
	return specs, nil
}

func argspec(signature *bind.Signature) *value.Dict {
	names, defaults := value.ListOf(signature.Names()), value.NewList()
	for _, parameter := range signature.Parameters {
		if parameter.Default != "" {
			defaults.Append(yaml.Argument(parameter.Default))
		} else if !parameter.Required {
			defaults.Append(nil)
		}
	}
	spec := value.NewDict("args", names, "defaults", defaults,
		"varargs", signature.TakesRest(), "kwargs", signature.TakesExtra())
	for key, part := range spec.All() {
		if !value.Truth(part) {
			spec.Set(key, nil)
		}
	}
	return spec
}
