package module

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// reserved are keywords of the state itself, so a function's argument of such a name is spelled with m_ before it.
var reserved = []string{"name", "names", "fun", "state", "saltenv"}

// restKeywords are the names that Salt's functions give their *args.
var restKeywords = []string{"args", "arg", "names", "paths", "packages", "keys"}

// checkNamed is the older form, in which the state's name is the function.
func checkNamed(env *states.Env, name string, given *value.Dict) (states.Plan, error) {
	function, err := env.Modules.Function(env, name)
	if unknown, ok := errors.AsType[*states.NotFoundError](err); ok {
		err = fmt.Errorf("Module function %s is not available%s", name, unknown.Suggestion())
	}
	if err != nil {
		return states.Plan{}, err
	}
	return states.Predict("Module function "+name+" is set to execute", nil, func(host.Writer) (states.Result, error) {
		args, err := namedArguments(function, given)
		if err != nil {
			return states.Result{}, err
		}
		returned, err := function.Call(env, args)
		if err != nil {
			return states.Result{}, fmt.Errorf("Module function %s threw an exception. Exception: %w", name, err)
		}
		result := states.Changed(value.NewDict("ret", returned), "Module function %s executed", name)
		if !succeeded(returned) {
			result.Status = states.Failed
		}
		return result, nil
	}), nil
}

func namedArguments(function *states.Function, given *value.Dict) (value.Args, error) {
	keywords := value.NewDict()
	for _, key := range given.Names() {
		if bare := strings.TrimPrefix(key, "m_"); slices.Contains(reserved, bare) {
			keywords.Set(bare, given.Get(key))
		} else if key != "kwargs" {
			keywords.Set(key, given.Get(key))
		}
	}
	args := value.Args{Keywords: keywords}
	if function.Signature != nil {
		var err error
		args, err = fit(function.Signature(), keywords)
		if err != nil || !function.Signature().TakesExtra() {
			return args, err
		}
	}
	if given.Has("kwargs") && given.Child("kwargs") == nil {
		return args, errors.New("'kwargs' must be a dict.")
	}
	args.Keywords.Update(given.Child("kwargs"))
	return args, nil
}

// fit keeps the keywords that the function names. Salt drops the others without a word.
func fit(signature *bind.Signature, keywords *value.Dict) (value.Args, error) {
	args := value.Args{Keywords: value.NewDict()}
	rest, err := restOf(signature, keywords)
	if err != nil {
		return args, err
	}
	var missing []string
	for _, parameter := range signature.Parameters {
		v, given := keywords.Lookup(parameter.Name)
		switch {
		case given && parameter.Required && rest != nil:
			args.Positional = append(args.Positional, v)
		case given:
			args.Keywords.Set(parameter.Name, v)
		case parameter.Required && slices.Contains(reserved, parameter.Name):
			missing = append(missing, "m_"+parameter.Name)
		case parameter.Required:
			missing = append(missing, parameter.Name)
		}
	}
	if missing != nil {
		return args, fmt.Errorf("The following arguments are missing: %s", strings.Join(missing, " "))
	}
	args.Positional = append(args.Positional, rest...)
	return args, nil
}

func restOf(signature *bind.Signature, keywords *value.Dict) ([]any, error) {
	for _, key := range restKeywords {
		if signature.TakesRest() && keywords.Has(key) && !signature.Has(key) {
			items, isList := value.AsItems(keywords.Get(key))
			if !isList {
				return nil, fmt.Errorf("'%s' must be a list.", key)
			}
			return items, nil
		}
	}
	return nil, nil
}
