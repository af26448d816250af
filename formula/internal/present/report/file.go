package report

import (
	"time"

	"formula/formula/internal/result"
	"formula/jinja/json"
	"formula/jinja/value"
)

// fileVersion grows only for a change that a reader of the earlier format would misread.
const fileVersion = 1

// JSON is the file of --report. With onlyChanges, it leaves out the states that had nothing to do.
func JSON(rollout *result.Rollout, started time.Time, onlyChanges bool) (string, error) {
	summary := value.NewDict()
	for _, status := range []result.HostStatus{
		result.HostUnchanged, result.HostChanged, result.HostDrifted,
		result.HostFailed, result.HostUnreachable, result.HostUntouched,
	} {
		summary.Set(string(status), value.ListOf(rollout.IDs(status)))
	}
	hosts := value.NewDict()
	for _, host := range rollout.Hosts {
		totals := Count(host.Returns)
		entry := value.NewDict("status", string(host.Status), "error", nil,
			"totals", value.NewDict("unchanged", totals.Unchanged, "changed", totals.Changed, "failed", totals.Failed),
			"states", Returns(host.Returns, onlyChanges))
		if host.Err != nil {
			entry.Set("error", host.Err.Error())
		}
		hosts.Set(host.ID, entry)
	}
	document := value.NewDict("version", fileVersion, "test", rollout.Test, "run", nil,
		"started", started.UTC().Format(time.RFC3339), "finished", time.Now().UTC().Format(time.RFC3339),
		"stopped", nil, "summary", summary, "hosts", hosts)
	if rollout.ID != "" && !rollout.Test {
		document.Set("run", rollout.ID)
	}
	if rollout.Stopped != "" {
		document.Set("stopped", rollout.Stopped)
	}
	asText := func(v any) (any, error) { return value.Str(v), nil }
	text, err := json.Dump(document, json.Options{IndentText: "  ", ASCII: true, Default: asText})
	return text + "\n", err
}

// Returns gives a host's results, with onlyChanges less those that had nothing to do.
func Returns(returns *value.Dict, onlyChanges bool) *value.Dict {
	kept := value.NewDict()
	for tag, state := range returns.All() {
		if state, _ := state.(*value.Dict); !onlyChanges || isNotable(state) {
			kept.Set(tag, state)
		}
	}
	return kept
}
