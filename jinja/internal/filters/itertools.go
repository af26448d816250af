package filters

import (
	"errors"
	"slices"

	"formula/jinja/value"
)

func init() {
	add("zip", "Pairs the items of several sequences, up to the end of the shortest.", zip)
	add("zip_longest", "Pairs the items of several sequences, filling out the shorter ones.", zipLongest)
	add("compress", "Keeps the items whose selector is true.", compress)
	add("product", "Gives every way to take one item from each sequence.", product)
	addOn(value.Iterate, "permutations", "Gives every ordering of r items.", permutations)
	addOn(value.Iterate, "combinations", "Gives every choice of r items.", combinations(1))
	addOn(value.Iterate, "combinations_with_replacement",
		"Gives every choice of r items, with repeats.", combinations(0))
}

func sequences(subject any, others []any) ([][]any, error) {
	return mapItems(append([]any{subject}, others...), value.Iterate)
}

func byLength(a, b []any) int { return len(a) - len(b) }

func transpose(columns [][]any, length int, fill any) []any {
	rows := make([]any, length)
	for i := range rows {
		row := make(value.Tuple, len(columns))
		for j, column := range columns {
			row[j] = fill
			if i < len(column) {
				row[j] = column[i]
			}
		}
		rows[i] = row
	}
	return rows
}

func zip(_ runtime, subject any, a *struct {
	Others []any `arg:",rest"`
	Strict bool
}) (any, error) {
	columns, err := sequences(subject, a.Others)
	if err != nil {
		return nil, err
	}
	shortest := len(slices.MinFunc(columns, byLength))
	if a.Strict && shortest != len(slices.MaxFunc(columns, byLength)) {
		return nil, errors.New("the sequences differ in length")
	}
	return generate(transpose(columns, shortest, nil)), nil
}

func zipLongest(_ runtime, subject any, a *struct {
	Others    []any `arg:",rest"`
	Fillvalue any
}) (any, error) {
	columns, err := sequences(subject, a.Others)
	if err != nil {
		return nil, err
	}
	return generate(transpose(columns, len(slices.MaxFunc(columns, byLength)), a.Fillvalue)), nil
}

func compress(_ runtime, subject any, a *struct {
	Selectors any `arg:",required"`
}) (any, error) {
	columns, err := sequences(subject, []any{a.Selectors})
	if err != nil {
		return nil, err
	}
	var kept []any
	for i := range min(len(columns[0]), len(columns[1])) {
		if value.Truth(columns[1][i]) {
			kept = append(kept, columns[0][i])
		}
	}
	return generate(kept), nil
}

// choose lists the tuples that take one item from each pool, where allowed accepts each index after those before it.
func choose(pools [][]any, allowed func(chosen []int, index int) bool) (any, error) {
	var walk value.Walk
	var tuples []any
	var extend func(chosen []int)
	extend = func(chosen []int) {
		if len(chosen) == len(pools) {
			walk.Enter(len(chosen))
			tuple := make(value.Tuple, len(chosen))
			for i, index := range chosen {
				tuple[i] = pools[i][index]
			}
			tuples = append(tuples, tuple)
		} else {
			walk.Enter(len(pools[len(chosen)]))
			for index := range pools[len(chosen)] {
				if allowed(chosen, index) {
					extend(append(chosen, index))
				}
			}
		}
		walk.Leave()
	}
	extend(nil)
	return generate(tuples), nil
}

func chooseRepeated(pools [][]any, times int, allowed func(chosen []int, index int) bool) (any, error) {
	if times < 0 {
		return nil, errors.New("the count is negative")
	}
	if times > value.MaxDepth {
		return nil, value.ErrTooMany
	}
	return choose(slices.Repeat(pools, times), allowed)
}

func product(_ runtime, subject any, a *struct {
	Others []any `arg:",rest"`
	Repeat int   `default:"1"`
}) (any, error) {
	pools, err := sequences(subject, a.Others)
	if err != nil {
		return nil, err
	}
	return chooseRepeated(pools, a.Repeat, func([]int, int) bool { return true })
}

func permutations(_ runtime, items []any, a *struct{ R *int }) (any, error) {
	if a.R == nil {
		a.R = new(len(items))
	}
	return chooseRepeated([][]any{items}, *a.R, func(chosen []int, index int) bool {
		return !slices.Contains(chosen, index)
	})
}

type choiceSize struct {
	R int `arg:",required"`
}

// combinations keeps each index at least gap above the one before.
func combinations(gap int) func(runtime, []any, *choiceSize) (any, error) {
	return func(_ runtime, items []any, a *choiceSize) (any, error) {
		return chooseRepeated([][]any{items}, a.R, func(chosen []int, index int) bool {
			leavesRoom := index+gap*(a.R-len(chosen)-1) < len(items)
			return leavesRoom && (len(chosen) == 0 || index >= chosen[len(chosen)-1]+gap)
		})
	}
}
