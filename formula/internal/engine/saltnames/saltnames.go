// Package saltnames knows the names of Salt's states and functions, from 3006 to 3008, so that what formula lacks can
// be told from a mistake. The lists are searched as text, so they cost nothing at start-up.
package saltnames

import (
	_ "embed"
	"iter"
	"slices"
	"strings"
)

var (
	// stateList has a line for each state module: its name, then its functions.
	//
	//go:embed states.txt
	stateList string
	// functionList has a line for each provider of an execution module: the module's name, the conditions under which
	// Salt 3006 loads it (see holds), then its functions.
	//
	//go:embed functions.txt
	functionList string
)

// rows yields the words after the first, of each line that is about a module.
func rows(list, module string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		prefix := module + " "
		for line := range strings.Lines(list) {
			rest, found := strings.CutPrefix(line, prefix)
			if found && !yield(strings.Fields(rest)) {
				return
			}
		}
	}
}

// HasState says whether Salt has a state such as "boto_sqs.present".
func HasState(name string) bool {
	module, function, _ := strings.Cut(name, ".")
	for functions := range rows(stateList, module) {
		if slices.Contains(functions, function) {
			return true
		}
	}
	return false
}

// HasFunction says whether Salt has an execution function such as "zpool.list", on any platform.
func HasFunction(name string) bool { return len(conditionsOf(name)) > 0 }

// HasModule says whether Salt has an execution module such as "zpool", on any platform.
func HasModule(module string) bool { return len(conditionsOf(module)) > 0 }

// conditionsOf returns the conditions of each provider of a function, or of a whole module.
func conditionsOf(name string) (conditions []string) {
	module, function, isFunction := strings.Cut(name, ".")
	for row := range rows(functionList, module) {
		if !isFunction || slices.Contains(row[1:], function) {
			conditions = append(conditions, row[0])
		}
	}
	return conditions
}

// States lists every state, for suggestions.
func States() []string { return fullNames(stateList, 1) }

// Functions lists every execution function, for suggestions.
func Functions() []string { return fullNames(functionList, 2) }

func fullNames(list string, firstFunction int) (names []string) {
	for line := range strings.Lines(list) {
		words := strings.Fields(line)
		for _, function := range words[firstFunction:] {
			names = append(names, words[0]+"."+function)
		}
	}
	return names
}
