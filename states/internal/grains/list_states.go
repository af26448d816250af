package grains

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	register("grains.list_present", "Keeps values in a grain that is a list, making it if need be.", listPresent)
	register("grains.list_absent", "Keeps values out of a grain that is a list.", listAbsent)
	register("grains.append", "Keeps a value in an existing grain that is a list.", appendState)
}

type listArgs struct {
	Name      string `arg:",required"`
	Value     any    `arg:",required"`
	Delimiter string `default:":"`
}

func notAList(path string) (states.Plan, error) {
	return states.Plan{}, fmt.Errorf("Grain %s is not a valid list", path)
}

func listPresent(env *states.Env, args *listArgs) (states.Plan, error) {
	path, grain, found := grainAt(env, args.Name, args.Delimiter)
	if !found {
		grain = ""
	}
	shown := value.Str(args.Value)
	comment := fmt.Sprintf("Grain %s is set to be added", path)
	var items []any
	if value.Truth(grain) {
		list, isList := grain.(*value.List)
		if !isList {
			return notAList(path)
		}
		items = list.Items
		comment = fmt.Sprintf("Value %s is set to be appended to grain %s", shown, path)
	}
	isThere := func(v any) bool { return value.Index(items, v) >= 0 }
	lacking := slices.DeleteFunc(slices.Clone(spread(args.Value)), isThere)
	if len(lacking) == 0 && found {
		return states.Settled("Value %s is already in grain %s", shown, path), nil
	}
	return states.Predict(comment, value.NewDict("new", grain), func(w host.Writer) (states.Result, error) {
		changed, err := storeList(env, w, path, ":", slices.Concat(items, lacking))
		if err != nil {
			return states.Result{}, err
		}
		return states.Changed(value.NewDict("new", changed), "Append value %s to grain %s", shown, path), nil
	}), nil
}

func listAbsent(env *states.Env, args *listArgs) (states.Plan, error) {
	path, grain, _ := grainAt(env, args.Name, args.Delimiter)
	if !value.Truth(grain) {
		return states.Settled("Grain %s does not exist", path), nil
	}
	list, isList := grain.(*value.List)
	if !isList {
		return notAList(path)
	}
	kept := list.Items
	deleted := value.NewList()
	var predicted, done []string
	for _, unwanted := range spread(args.Value) {
		shown := value.Str(unwanted)
		if index := value.Index(kept, unwanted); index >= 0 {
			kept = without(kept, index)
			deleted.Append(unwanted)
			predicted = append(predicted, fmt.Sprintf("Value %s in grain %s is set to be deleted", shown, path))
			done = append(done, fmt.Sprintf("Value %s was deleted from grain %s", shown, path))
		} else {
			line := fmt.Sprintf("Value %s is absent from grain %s", shown, path)
			predicted = append(predicted, line)
			done = append(done, line)
		}
	}
	if len(deleted.Items) == 0 {
		return states.Settled("%s", strings.Join(done, "\n")), nil
	}
	changes := value.NewDict("deleted", deleted)
	return assignment{path: path, delimiter: ":", value: value.NewList(kept...), force: true}.plan(env,
		states.Result{Comment: strings.Join(predicted, "\n"), Changes: changes},
		states.Result{Comment: strings.Join(done, "\n"), Changes: changes}), nil
}

type appendStateArgs struct {
	Name      string `arg:",required"`
	Value     any    `arg:",required"`
	Convert   bool
	Delimiter string `default:":"`
}

func appendState(env *states.Env, args *appendStateArgs) (states.Plan, error) {
	path, grain, found := grainAt(env, args.Name, args.Delimiter)
	_, isList := grain.(*value.List)
	items := value.OneOrMany(grain)
	shown := value.Str(args.Value)
	changes := value.NewDict("added", args.Value)
	added := spread(args.Value)
	predicted := states.Changed(changes, "Value %s in grain %s is set to be added", shown, path)
	switch {
	case !found:
		return states.Plan{}, fmt.Errorf("Grain %s does not exist", path)
	case isList && value.Index(items, args.Value) >= 0:
		return states.Settled("Value %s is already in the list for grain %s", shown, path), nil
	case !isList && !args.Convert:
		return notAList(path)
	case !isList:
		added = []any{args.Value}
		predicted.Comment = fmt.Sprintf("Grain %s is set to be converted to list and value %s will be added",
			path, shown)
	}
	change := assignment{path: path, delimiter: ":", value: value.NewList(slices.Concat(items, added)...), force: true}
	return change.plan(env, predicted, states.Changed(changes, "Value %s was added to grain %s", shown, path)), nil
}
