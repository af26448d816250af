package tool

import (
	"errors"
	"strings"

	"formula/jinja/value"
)

// FlagIf returns the words if they are wanted, for building a command with slices.Concat.
func FlagIf(wanted bool, words ...string) []string {
	if wanted {
		return words
	}
	return nil
}

// DropFalse empties text arguments that were given as False, which is how formulas often say "none".
func DropFalse(arguments ...*string) {
	for _, argument := range arguments {
		if *argument == "False" {
			*argument = ""
		}
	}
}

// CommaList reads an argument that is a list, or text with commas between its items.
func CommaList(given any) []string {
	if items, isList := value.AsItems(given); isList || given == nil {
		return value.Strs(items)
	}
	items := strings.Split(value.Str(given), ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return items
}

var errBadEnv = errors.New("Invalidly-formatted 'env' parameter. See documentation.")

// EnvPairs turns an env argument, which is a dict or a list of dicts, into KEY=VALUE pairs.
func EnvPairs(given any) ([]string, error) {
	if !value.Truth(given) {
		return nil, nil
	}
	var pairs []string
	for _, item := range value.OneOrMany(given) {
		variables, ok := item.(*value.Dict)
		if !ok {
			return nil, errBadEnv
		}
		for key, v := range variables.All() {
			if v == nil {
				v = ""
			}
			pairs = append(pairs, value.Str(key)+"="+value.Str(v))
		}
	}
	return pairs, nil
}
