package filters

import (
	"slices"

	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

// orderedSet is set(v). Python's order for whole numbers, such as ports, is the same on every run,
// and so ends up in people's files. Its order for text is random, so there the first seen comes first.
func orderedSet(v any) (*value.Set, error) {
	set, err := ops.NewSet(v)
	members := set.Members.Keys()
	unpredictable := func(member any) bool {
		n, isInt := member.(int)
		return !isInt || n < 0
	}
	if err != nil || slices.ContainsFunc(members, unpredictable) {
		return set, err
	}
	table := make(hashTable, 8)
	for i, member := range members {
		table.put(member)
		// CPython grows the table when it is three fifths full.
		if (i+1)*5 >= (len(table)-1)*3 {
			table = table.grown(4 * (i + 1))
		}
	}
	return ops.NewSet(value.Tuple(table.members()))
}

// hashTable places whole numbers in the slots where CPython's sets do.
type hashTable []any

func (t hashTable) members() []any {
	return slices.DeleteFunc(slices.Clone(t), func(slot any) bool { return slot == nil })
}

func (t hashTable) put(member any) {
	const linearProbes = 9
	mask := uint64(len(t) - 1)
	perturb := uint64(member.(int)) % (1<<61 - 1)
	for at := perturb & mask; ; at = (at*5 + 1 + perturb) & mask {
		run := t[at : at+1]
		if at+linearProbes <= mask {
			run = t[at : at+1+linearProbes]
		}
		if free := slices.Index(run, nil); free >= 0 {
			run[free] = member
			return
		}
		perturb >>= 5
	}
}

func (t hashTable) grown(above int) hashTable {
	size := len(t)
	for size <= above {
		size *= 2
	}
	larger := make(hashTable, size)
	for _, member := range t.members() {
		larger.put(member)
	}
	return larger
}
