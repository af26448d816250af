package roster

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/pyre"
	"formula/jinja/value"
)

// Select returns the hosts whose IDs a target matches. The kind is glob, pcre, list or nodegroup.
func (r Roster) Select(target, kind string, nodegroups *value.Dict) (Roster, error) {
	matches, err := matcher(target, kind, nodegroups)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(r), func(host *Host) bool { return !matches(host.ID) }), nil
}

func matcher(target, kind string, nodegroups *value.Dict) (func(id string) bool, error) {
	switch kind {
	case "glob":
		return func(id string) bool { return pyre.Glob(target, id) }, nil
	case "pcre":
		pattern, err := pyre.Compile(target, 0)
		return func(id string) bool {
			found, _ := pattern.Match(id)
			return found != nil
		}, err
	case "list":
		ids := strings.Fields(target)
		if strings.Contains(target, ",") {
			ids = strings.Split(strings.ReplaceAll(target, " ", ""), ",")
		}
		return func(id string) bool { return slices.Contains(ids, id) }, nil
	case "nodegroup":
		if !nodegroups.Has(target) {
			return nil, fmt.Errorf("ssh_list_nodegroups has no group '%s'", target)
		}
		return matcher(strings.Join(value.Strs(value.OneOrMany(nodegroups.Get(target))), ",")+",", "list", nil)
	}
	return nil, fmt.Errorf("a roster cannot be matched by %s; use a glob, a regular expression, a list or a nodegroup", kind)
}
