package python

import (
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

// Function returns the file roots' own function of that name. Both results are nil if no file claims it.
func (r *Runtime) Function(env *states.Env, name string) (*states.Function, *Unavailable) {
	m, why := r.find(env, Modules, name)
	if m == nil {
		return nil, why
	}
	_, function, _ := strings.Cut(name, ".")
	return &states.Function{
		Name: name, Doc: m.functions.Child(function).Text("doc"), Outputter: m.outputters.Text(function),
		Signature: func() *bind.Signature { return m.signature(function) },
		Call:      func(env *states.Env, args value.Args) (any, error) { return r.call(env, m, function, args) },
	}, nil
}

func (r *Runtime) call(env *states.Env, m *module, function string, args value.Args) (any, error) {
	defer env.Run.HostChanged()
	reply, err := r.request(env, m.path, "call", value.NewDict(
		"file", m.name, "function", function, "args", value.NewList(args.Positional...), "kwargs", args.Keywords,
		"objects", env.Caller == states.FromTemplate))
	if err != nil {
		return nil, err
	}
	outcome, _ := reply.(*value.Dict)
	if code, isSet := value.AsInt(outcome.Get("retcode")); isSet && env.Caller == states.FromCommandLine {
		env.Run.SetRetcode(code)
	}
	given := flatten(args)
	for i, changed := range value.OneOrMany(outcome.Get("changed")) {
		overwrite(given[i], changed)
	}
	return outcome.Get("return"), nil
}

// flatten lists the positional arguments, and then the values of the keywords.
func flatten(args value.Args) []any {
	all := slices.Clone(args.Positional)
	for _, argument := range args.Keywords.All() {
		all = append(all, argument)
	}
	return all
}

// overwrite gives an argument the content that Python changed it to, if it did.
func overwrite(argument, changed any) {
	switch changed := changed.(type) {
	case *value.Dict:
		if dict, ok := argument.(*value.Dict); ok {
			dict.Clear()
			dict.Update(changed)
		}
	case *value.List:
		if list, ok := argument.(*value.List); ok {
			list.Items = changed.Items
		}
	}
}
