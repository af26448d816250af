package compile

import (
	"maps"
	"slices"

	"formula/jinja/value"
)

// excludes returns the excluded IDs or SLS globs. A bare name is an SLS glob.
func (t *Tree) excludes(kind string) []string {
	var names []string
	for _, item := range value.OneOrMany(t.High.Get(excludeKey)) {
		if text, ok := item.(string); ok && kind == bySLS {
			names = append(names, text)
		} else if mapping, _ := item.(*value.Dict); mapping.Len() == 1 && mapping.Has(kind) {
			names = append(names, mapping.Text(kind))
		}
	}
	return names
}

func (t *Tree) applyExcludes() {
	ids, patterns := t.excludes(byID), t.excludes(bySLS)
	t.High.Delete(excludeKey)
	if len(patterns) > 0 {
		ids = append(ids, t.idsOfSLS(patterns)...)
	}
	for _, id := range ids {
		t.High.Delete(id)
	}
}

func (t *Tree) idsOfSLS(patterns []string) (ids []string) {
	declared := map[string][]string{}
	for id, body := range t.bodies() {
		if sls := body.Text(slsKey); sls != "" {
			declared[sls] = append(declared[sls], id)
		}
	}
	index := textIndex{texts: slices.Collect(maps.Keys(declared))}
	for _, pattern := range patterns {
		for _, sls := range index.matching(pattern) {
			ids = append(ids, declared[sls]...)
		}
	}
	return ids
}
