package grains

import (
	"fmt"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/lookup"
)

func init() {
	states.RegisterAction("grains.set", "Stores a grain at a path such as a:b, replacing a dict or list only by force.",
		set)
	states.RegisterAction("grains.delval", "Sets a grain to None, or deletes it.", delval)
	states.RegisterAction("grains.delkey", "Deletes a grain.", delkey)
}

// assignment puts a value at a path in the grains.
type assignment struct {
	path, delimiter    string
	value              any
	force, destructive bool
}

func isContainer(v any) bool {
	switch v.(type) {
	case *value.Dict, *value.List:
		return true
	}
	return false
}

// carryOut returns what grains.set and the states report. Its error is a fault of the grains file.
func (a assignment) carryOut(env *states.Env, w host.Writer) (states.Result, error) {
	const useForce = " Use 'force=True' to overwrite."
	refuse := func(format string, args ...any) (states.Result, error) {
		return states.Result{Status: states.Failed, Comment: fmt.Sprintf(format, args...) + useForce}, nil
	}
	existing, exists := merge.Traverse(env.Grains, a.path, a.delimiter)
	switch {
	case exists && value.Equal(existing, a.value) && (a.value != nil || !a.destructive):
		return states.Result{Comment: "Grain is already set"}, nil
	case !a.force && isContainer(existing):
		return refuse("The key '%s' exists but is a dict or a list.", a.path)
	case !a.force && existing != nil && isContainer(a.value):
		return refuse("The key '%s' exists and the given value is a dict or a list.", a.path)
	}
	path, v := a.path, a.value
	for end := strings.LastIndex(path, a.delimiter); end >= 0; end = strings.LastIndex(path, a.delimiter) {
		key := path[end+len(a.delimiter):]
		path = path[:end]
		parent := value.DeepCopy(lookup.Get(env.Grains, path, a.delimiter, value.NewDict()))
		if !isContainer(parent) && parent != key && !a.force {
			return refuse("The key '%s' value is '%s', which is different from the provided key '%s'.",
				path, value.Str(parent), key)
		}
		v = a.within(parent, key, v)
	}
	changed := value.NewDict(path, v)
	if err := store(env, w, changed, a.destructive); err != nil {
		return states.Result{}, err
	}
	return states.Result{Changes: changed}, nil
}

// within returns parent with key set to v.
func (a assignment) within(parent any, key string, v any) any {
	switch parent := parent.(type) {
	case *value.Dict:
		if v == nil && a.destructive {
			parent.Delete(key)
		} else {
			parent.Set(key, v)
		}
		return parent
	case *value.List:
		placed := false
		for i, item := range parent.Items {
			if dict, ok := item.(*value.Dict); ok && dict.Has(key) {
				dict.Set(key, v)
				placed = true
			} else if text, _ := item.(string); text == key {
				parent.Items[i], placed = value.NewDict(key, v), true
			}
		}
		if !placed {
			parent.Append(value.NewDict(key, v))
		}
		return parent
	}
	return value.NewDict(key, v)
}

func (a assignment) call(env *states.Env, w host.Writer) (any, error) {
	if a.delimiter == "" {
		a.delimiter = ":"
	}
	result, err := a.carryOut(env, w)
	changes := result.Changes.Copy()
	return value.NewDict("comment", result.Comment, "changes", changes, "result", result.Status.Value()), err
}

type setArgs struct {
	Key         string `arg:",required"`
	Val         bind.Optional
	Force       bool
	Destructive bool
	Delimiter   string `default:":"`
}

func set(env *states.Env, w host.Writer, args *setArgs) (any, error) {
	return assignment{args.Key, args.Delimiter, lookup.Or(args.Val, ""), args.Force, args.Destructive}.call(env, w)
}

type delvalArgs struct {
	Key         string `arg:",required"`
	Destructive bool
	Force       bool
}

func delval(env *states.Env, w host.Writer, args *delvalArgs) (any, error) {
	return assignment{path: args.Key, force: args.Force, destructive: args.Destructive}.call(env, w)
}

type delkeyArgs struct {
	Key   string `arg:",required"`
	Force bool
}

func delkey(env *states.Env, w host.Writer, args *delkeyArgs) (any, error) {
	return assignment{path: args.Key, force: args.Force, destructive: true}.call(env, w)
}
