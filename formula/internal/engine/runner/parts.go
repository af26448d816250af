package runner

import (
	"slices"
	"strings"

	"formula/formula/internal/result"
	"formula/jinja/value"
)

// partsKey is where a state returns the results of other states that did a part of its work, as the x509 states do
// for file.managed. Salt reports each after the state, as if it had been declared.
const partsKey = "sub_state_run"

// publishParts gives the parts the run numbers that follow their state's.
func (r *run) publishParts(n *node, o *outcome, parts any, runNum int) {
	for _, item := range value.OneOrMany(parts) {
		part, _ := item.(*value.Dict)
		low := part.Child("low")
		tag := strings.Join([]string{low.Text("state"), low.Text("__id__"), low.Text("name"), low.Text("fun")}, "_|-")
		// The result of a declared state must not be hidden by another with its tag.
		if low == nil || slices.ContainsFunc(r.nodes, func(other *node) bool { return other.tag == tag }) {
			continue
		}
		runNum++
		published := result.FromReturn(tag, value.NewDict(
			"name", n.Low.Get("name"),
			"changes", part.Child("changes").Copy(),
			"result", part.Get("result"),
			"duration", 0.0, // it is counted in the state's own
			"start_time", o.published.Return.Get("start_time"),
			"comment", part.Text("comment"),
			"__state_ran__", true,
			"__run_num__", runNum,
			"__sls__", n.Low.Get("__sls__"),
			"__id__", n.Low.Get("__id__")))
		o.parts = append(o.parts, published)
		r.options.Send(result.StateFinished{State: published})
	}
}
