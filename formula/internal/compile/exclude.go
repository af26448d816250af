package compile

import (
	"slices"

	"formula/jinja/pyre"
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
	ids, globs := t.excludes(byID), t.excludes(bySLS)
	t.High.Delete(excludeKey)
	verdicts := map[string]bool{"": false}
	for id, body := range t.bodies() {
		sls := body.Text(slsKey)
		if _, known := verdicts[sls]; !known {
			verdicts[sls] = slices.ContainsFunc(globs, func(glob string) bool { return pyre.Glob(glob, sls) })
		}
		if verdicts[sls] {
			ids = append(ids, id)
		}
	}
	for _, id := range ids {
		t.High.Delete(id)
	}
}
