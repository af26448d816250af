package output

import (
	"fmt"

	"formula/jinja/value"
)

const compressedChanges = "compressed changes"

// compress joins the states that one ID made through names and that had the same result, for state_compress_ids.
func compress(results []result) []result {
	var groups [][]result
	positions := map[[4]string]int{}
	for _, s := range results {
		if !s.Has("__id__") || !s.Has("__sls__") {
			return results
		}
		key := [4]string{s.module, s.Text("__id__"), s.Text("__sls__"), s.Text("result")}
		if _, known := positions[key]; !known {
			positions[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[positions[key]] = append(groups[positions[key]], s)
	}
	joined := make([]result, len(groups))
	for i, group := range groups {
		joined[i] = join(group)
	}
	return joined
}

func join(group []result) result {
	first := group[0]
	if len(group) == 1 {
		return first
	}
	changes := value.NewDict()
	duration := 0.0
	for _, s := range group {
		duration += number(s.Get("duration"))
		if s.changed() {
			changes.Set(s.Get("name"), s.Get("changes"))
		}
	}
	first.Dict = first.Copy()
	first.count = len(group)
	first.id = fmt.Sprintf("%s (%d)", first.Text("__id__"), len(group))
	first.name = fmt.Sprintf("state_compressed_%s_%s_%s",
		first.Text("__sls__"), first.Text("__id__"), value.Str(first.Get("result")))
	first.Set("duration", round(duration, 3))
	if changes.Len() > 1 || changes.Len() == 1 && !first.changed() {
		first.Set("changes", value.NewDict(compressedChanges, changes))
	}
	return first
}
