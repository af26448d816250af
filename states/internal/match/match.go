// Package match lets templates ask whether a target names this host.
package match

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/data"
	"formula/states/internal/shared/lookup"
	"formula/states/match"
)

type targetArgs struct {
	Tgt any `arg:",required"`
}

type idArgs struct {
	Tgt      any    `arg:",required"`
	MinionID string `arg:"minion_id"`
}

type nestedArgs struct {
	Tgt       any    `arg:",required"`
	Delimiter string `default:":"`
}

func init() {
	byID("glob", "Says whether the id matches a glob.")
	byID("pcre", "Says whether the id matches a regular expression.")
	byID("list", "Says whether the id is in a list.")
	byID("compound", "Says whether the host matches a compound target.")
	byPath("grain", "Says whether a grain matches a glob, as in os:Deb*.")
	byPath("grain_pcre", "Says whether a grain matches a regular expression.")
	byPath("pillar", "Says whether a pillar value matches a glob.")
	byPath("pillar_pcre", "Says whether a pillar value matches a regular expression.")
	states.RegisterFunction("match.ipcidr", "Says whether the host has an address, or one in a network.",
		func(env *states.Env, args *targetArgs) (any, error) { return matches(env, "ipcidr", args.Tgt, "", "") })
	states.RegisterFunction("match.data", "Says whether a value in the data store matches a glob.",
		func(env *states.Env, args *targetArgs) (any, error) { return matches(env, "data", args.Tgt, "", "") })
	states.RegisterFunction("match.filter_by", "Picks the first entry of a table whose key is a target that matches.",
		filterBy)
	states.RegisterFunction("match.search_by", "Lists the keys of a table whose lists hold a target that matches.",
		searchBy)
	states.RegisterFunction("match.ifelse",
		"Returns the value after the first target that matches, or else the last argument.", ifelse)
}

func byID(kind, doc string) {
	states.RegisterFunction("match."+kind, doc, func(env *states.Env, args *idArgs) (any, error) {
		return matches(env, kind, args.Tgt, args.MinionID, "")
	})
}

func byPath(kind, doc string) {
	states.RegisterFunction("match."+kind, doc, func(env *states.Env, args *nestedArgs) (any, error) {
		return matches(env, kind, args.Tgt, "", args.Delimiter)
	})
}

func matches(env *states.Env, kind string, target any, id, delimiter string) (bool, error) {
	subject := lookup.Subject(env)
	subject.ID, subject.Delimiter = cmp.Or(id, subject.ID), delimiter
	if kind == "data" {
		var err error
		subject.Data, err = data.Load(env)
		if err != nil {
			return false, err
		}
	}
	expression, isText := value.AsText(target)
	if words, ok := value.AsItems(target); ok && kind == "list" {
		return slices.Contains(value.Strs(words), subject.ID), nil
	} else if ok && kind == "compound" {
		expression = strings.Join(value.Strs(words), " ")
	} else if !isText {
		return false, value.Defined(target)
	}
	return match.Target(subject, kind, expression)
}

type searchByArgs struct {
	Lookup   *value.Dict `arg:",required"`
	TgtType  string      `default:"compound"`
	MinionID string      `arg:"minion_id"`
}

func searchBy(env *states.Env, args *searchByArgs) (any, error) {
	found := value.NewList()
	for key, targets := range args.Lookup.All() {
		for _, target := range value.OneOrMany(targets) {
			if matched, err := matches(env, args.TgtType, target, args.MinionID, ""); err != nil {
				return nil, err
			} else if matched {
				found.Append(key)
			}
		}
	}
	if len(found.Items) == 0 {
		return nil, nil
	}
	return found, nil
}

// Selection is the arguments that match.filter_by and match.ifelse share.
type Selection struct {
	TgtType    string `default:"compound"`
	MinionID   string `arg:"minion_id"`
	Merge      *value.Dict
	MergeLists bool
}

// pick takes targets and values in turn.
func (s Selection) pick(env *states.Env, pairs []any, fallback any) (any, error) {
	for pair := range slices.Chunk(pairs, 2) {
		matched, err := matches(env, s.TgtType, pair[0], s.MinionID, "")
		if err != nil {
			return nil, fmt.Errorf("matching '%s': %w", value.Str(pair[0]), err)
		}
		if matched {
			return lookup.Overlay(pair[1], s.Merge, s.MergeLists), nil
		}
	}
	return fallback, nil
}

type filterByArgs struct {
	Lookup *value.Dict `arg:",required"`
	Selection
	Default bind.Optional
}

func filterBy(env *states.Env, args *filterByArgs) (any, error) {
	var pairs []any
	for target, entry := range args.Lookup.All() {
		pairs = append(pairs, target, entry)
	}
	fallback, _ := args.Lookup.Lookup(lookup.Or(args.Default, "default"))
	return args.pick(env, pairs, fallback)
}

type ifelseArgs struct {
	Cases []any `arg:",rest"`
	Selection
}

func ifelse(env *states.Env, args *ifelseArgs) (any, error) {
	last := len(args.Cases) - 1
	if last%2 != 0 {
		return nil, errors.New("The ifelse function must have an odd number of arguments!")
	}
	pairs := slices.Clone(args.Cases[:last])
	for i := 0; i < last; i += 2 {
		if always, _ := pairs[i].(bool); always {
			pairs[i] = "*"
		}
	}
	return args.pick(env, pairs, args.Cases[last])
}
