package pkg

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"formula/jinja/value"
)

func joined(versions []string) string { return strings.Join(versions, ",") }

func change(before, after any) *value.Dict { return value.NewDict("old", before, "new", after) }

// difference gives the old and new versions of each package that differs.
func difference(before, after map[string][]string) *value.Dict {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	changes := value.NewDict()
	for _, name := range names {
		if !slices.Equal(before[name], after[name]) {
			changes.Set(name, change(joined(before[name]), joined(after[name])))
		}
	}
	return changes
}

// problem words a manager's failure as Salt does.
func problem(doing string, err error) error {
	if err == nil {
		return nil
	}
	details := strings.ReplaceAll(err.Error(), "\n", "\n      ")
	return fmt.Errorf("Problem encountered %s package(s). Additional info follows:\n\nerrors:\n    - %s", doing, details)
}

func sortedDict[V any](entries map[string]V, convert func(V) any) *value.Dict {
	dict := value.WithCapacity(len(entries))
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		dict.Set(name, convert(entries[name]))
	}
	return dict
}
