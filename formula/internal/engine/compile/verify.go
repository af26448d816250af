package compile

import (
	"strings"

	"formula/formula/internal/problem"
	"formula/jinja/value"
)

// verifier checks the shape of high data.
type verifier struct {
	*Tree
	// needs holds each ID's last list of requisites, to find two states that name each other.
	needs map[string]need

	id     any
	name   string
	sls    string
	module string
}

type need struct {
	module  string
	targets map[string]string // the module of each ID or name
}

// Verify reports every declaration that is not well formed.
func (t *Tree) Verify() (err error) {
	defer value.Catch(&err)
	v := verifier{Tree: t, needs: map[string]need{}}
	for id, declared := range t.High.All() {
		v.id = id
		v.name = value.Str(id)
		if !isInternal(v.name) {
			v.body(declared)
		}
	}
	return t.takeError()
}

func (v *verifier) fault(item any, format string, args ...any) {
	v.report(v.within(v.id, item), format, args...)
}

func (v *verifier) body(declared any) {
	body, ok := declared.(*value.Dict)
	if !ok {
		v.fault(nil, "ID '%s' is not formatted as a dictionary", v.name)
		return
	}
	v.sls = body.Text(slsKey)
	if _, isText := v.id.(string); !isText {
		v.fault(nil, "ID '%s' in SLS '%s' is not formed as a string, but is a %s. It may need to be quoted.",
			v.name, v.sls, value.TypeName(v.id))
	}
	for key, declaration := range body.All() {
		v.module = value.Str(key)
		if isInternal(v.module) {
			continue
		}
		switch items := declaration.(type) {
		case *value.List:
			v.declaration(items.Items)
		case nil:
			v.fault(nil, "ID '%s' in SLS '%s' contains a short declaration (%s) with a trailing colon; "+
				"remove the colon, or give it arguments", v.name, v.sls, v.module)
		default:
			v.fault(nil, "State '%s' in SLS '%s' is not formed as a list; each argument of '%s' needs a dash",
				v.name, v.sls, v.module)
		}
	}
}

func (v *verifier) declaration(items []any) {
	functions := make([]string, 0, 2)
	if _, function, dotted := strings.Cut(v.module, "."); dotted {
		functions = append(functions, function)
	}
	for _, item := range items {
		switch item := item.(type) {
		case string:
			functions = append(functions, item)
			if strings.Contains(strings.TrimSpace(item), " ") {
				v.fault(nil, `The function "%s" in state "%s" in SLS "%s" has whitespace; if it is an argument, it lacks a ":"`,
					item, v.name, v.sls)
			}
		case *value.Dict:
			v.argument(item)
		}
	}
	switch {
	case len(functions) == 0 && v.module != Require && v.module != Watch:
		v.fault(nil, "No function declared in state '%s' in SLS '%s'", v.name, v.sls)
	case len(functions) > 1:
		v.fault(nil, "Too many functions declared in state '%s' in SLS '%s': %s",
			v.name, v.sls, strings.Join(functions, ", "))
	}
}

func (v *verifier) argument(argument *value.Dict) {
	key, given, ok := firstEntry(argument)
	list, isList := given.(*value.List)
	switch {
	case !ok:
		v.fault(nil, "An argument of state '%s' in SLS '%s' is an empty dictionary", v.name, v.sls)
	case key == "names" && !isList:
		v.fault(argument, "The 'names' argument in state '%s' in SLS '%s' needs to be formed as a list", v.name, v.sls)
	case key == Require || key == Watch || key == Prereq || key == OnChanges:
		if isList {
			v.requisites(list.Items)
		} else {
			v.fault(argument, "The %s statement in state '%s' in SLS '%s' needs to be formed as a list",
				key, v.name, v.sls)
		}
		if argument.Len() > 1 {
			v.fault(argument, "Multiple dictionaries defined in argument of state '%s' in SLS '%s'", v.name, v.sls)
		}
	}
}

func (v *verifier) requisites(items []any) {
	own := need{module: v.module, targets: make(map[string]string, len(items))}
	v.needs[v.name] = own
	for _, item := range items {
		module, target, ok := firstEntry(item)
		if text, isText := item.(string); isText {
			module, target = byID, text
		} else if !ok {
			v.fault(nil, "Requisite declaration %s in SLS %s is not formed as a single key dictionary",
				value.Str(item), v.sls)
			continue
		}
		if plain, _, dotted := strings.Cut(module, "."); dotted {
			v.fault(item, "Invalid requisite type '%s' in state '%s', in SLS '%s'. "+
				"Requisite types must not contain dots, did you mean '%s'?", module, v.name, v.sls, plain)
		}
		if !value.Hashable(target) {
			v.fault(item, `Illegal requisite "%s" in state '%s': it must be an ID or a name`, value.Str(target), v.name)
			continue
		}
		name := value.Str(target)
		own.targets[name] = module
		if other := v.needs[name]; other.module == module && other.targets[v.name] == v.module {
			const format = `A recursive requisite was found, SLS "%s" ID "%s" ID "%s"`
			_ = v.reportAs(problem.Cycle, v.within(v.id, item), format, v.sls, v.name, name)
		}
	}
}
