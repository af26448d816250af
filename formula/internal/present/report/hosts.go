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

// groups collects texts, each with the hosts that share it, in the order of their first appearance.
type groups struct {
	texts []string
	hosts map[string][]string
}

func (g *groups) add(id, text string) {
	if g.hosts == nil {
		g.hosts = map[string][]string{}
	}
	if g.hosts[text] == nil {
		g.texts = append(g.texts, text)
	}
	g.hosts[text] = append(g.hosts[text], id)
}

// addHost adds each state that changed, failed or warned, and the reason why the host's run broke off.
func (g *groups) addHost(host *result.Host, color bool) {
	for _, tag := range host.Returns.Names() {
		if state := host.Returns.Child(tag); isNotable(state) {
			g.add(host.ID, State(tag, state, color))
		}
	}
	if host.Err != nil {
		d := description{palette: palette(color)}
		d.lines("", red, "ERROR")
		d.lines(indent, "", host.Err.Error())
		g.add(host.ID, d.String())
	}
}

// write puts all the texts that the same hosts share under one heading.
func (g *groups) write(out *description, margin, gap string) {
	var headings groups
	for _, text := range g.texts {
		headings.add(text, Names(g.hosts[text]))
	}
	for _, names := range headings.texts {
		out.WriteString(gap)
		out.lines(margin, bold, "On "+names+":")
		for line := range strings.Lines(strings.Join(headings.hosts[names], "")) {
			out.WriteString(margin + line)
		}
	}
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

// Errors is Details for only the hosts whose runs broke off, and without their states.
func Errors(rollout *result.Rollout, color bool) string {
	d := description{palette: palette(color)}
	for _, host := range rollout.Hosts {
		if host.Err != nil {
			d.WriteString(Host(host, rollout.Test, color))
			d.lines(indent, "", host.Err.Error())
		}
	}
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
