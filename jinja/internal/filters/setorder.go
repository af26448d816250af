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
	if err != nil || slices.ContainsFunc(members, func(member any) bool { n, ok := member.(int); return !ok || n < 0 }) {
		return set, err
	}
	table := make(hashTable, 8)
	for i, member := range members {
		table.put(member)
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
	const neighbours = 9
	mask := uint64(len(t) - 1)
	disturbance := uint64(member.(int)) % (1<<61 - 1)
	for at := disturbance & mask; ; at = (at*5 + 1 + disturbance) & mask {
		run := t[at : at+1]
		if at+neighbours <= mask {
			run = t[at : at+1+neighbours]
		}
		if free := slices.Index(run, nil); free >= 0 {
			run[free] = member
			return
		}
		disturbance >>= 5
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
