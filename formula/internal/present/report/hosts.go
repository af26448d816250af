package report

import (
	"fmt"
	"strings"

	"formula/formula/internal/result"
	"formula/jinja/value"
)

// Host is the line that says how a host's run ended.
func Host(host *result.Host, test, color bool) string {
	totals := Count(host.Returns)
	text := totals.Summary(test)
	switch {
	case host.Status == result.HostUntouched:
		return ""
	case host.Err != nil && host.Returns == nil:
		text = "could not run"
	case host.Err != nil:
		text = "cut off after " + text
	}
	return palette(color).paint(statusColors[host.Status], printable(host.ID)+": "+text) + "\n"
}

var statusColors = map[result.HostStatus]string{
	result.HostUnchanged: green, result.HostChanged: green, result.HostDrifted: yellow,
	result.HostFailed: red, result.HostUnreachable: red, result.HostUntouched: yellow,
}

// Names lists hosts for a person.
func Names(ids []string) string {
	names := printable(strings.Join(ids, ", "))
	if len(ids) > 3 {
		return fmt.Sprintf("%s (%d hosts)", names, len(ids))
	}
	return names
}

// Details shows each change, failure and error of a rollout once, with the hosts that share it.
func Details(rollout *result.Rollout, color bool) string {
	var found groups
	for _, host := range rollout.Hosts {
		found.addHost(host, color)
	}
	d := description{palette: palette(color)}
	found.write(&d, "", "\n")
	return d.String()
}

// Errors is Details for only the reasons why hosts could not run or were cut off.
func Errors(rollout *result.Rollout, color bool) string {
	var found groups
	for _, host := range rollout.Hosts {
		found.addHost(&result.Host{ID: host.ID, Err: host.Err}, color)
	}
	d := description{palette: palette(color)}
	found.write(&d, "", "")
	return d.String()
}

// Summary gives the totals of a rollout, and then names the hosts that need attention.
func Summary(rollout *result.Rollout, color bool) string {
	var totals Totals
	ran := 0
	for _, host := range rollout.Hosts {
		totals.Add(Count(host.Returns))
		if host.Err == nil && host.Status != result.HostUntouched {
			ran++
		}
	}
	text := fmt.Sprintf("\n%d of %d hosts ran. %s\n", ran, len(rollout.Hosts), totals.Summary(rollout.Test))
	return text + Attention(rollout, color)
}

// Attention names the hosts that drifted, failed, could not be reached and were not touched.
func Attention(rollout *result.Rollout, color bool) string {
	d := description{palette: palette(color)}
	d.lines("", "", rollout.Stopped)
	name := func(label string, status result.HostStatus) {
		if ids := rollout.IDs(status); len(ids) > 0 {
			d.WriteString(d.paint(statusColors[status], label+":") + " " + Names(ids) + "\n")
		}
	}
	name("Drifted", result.HostDrifted)
	name("Failed", result.HostFailed)
	name("Unreachable", result.HostUnreachable)
	name("Not touched", result.HostUntouched)
	return d.String()
}

// step describes what the hosts of an orchestration's step answered, which it keeps under ret.
func (d *description) step(margin string, changes *value.Dict) {
	var found groups
	for id, answer := range changes.Child("ret").All() {
		if returns, isDict := answer.(*value.Dict); isDict && changes.Text("out") == "highstate" {
			found.addHost(&result.Host{ID: value.Str(id), Returns: returns}, bool(d.palette))
			continue
		}
		inner := description{palette: d.palette}
		if fields, isDict := answer.(*value.Dict); isDict {
			inner.changes("  ", fields)
		} else {
			inner.lines("  ", "", strings.Join(value.Strs(value.OneOrMany(answer)), "\n"))
		}
		found.add(value.Str(id), inner.String())
	}
	found.write(d, margin, "")
}
