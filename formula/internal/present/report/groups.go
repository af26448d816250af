package report

import (
	"strings"

	"formula/formula/internal/result"
)

// groups collects texts, each with the hosts that share it, in the order of their first appearance.
type groups struct {
	all   []*group
	known map[string]*group
}

type group struct {
	text  string
	hosts []string
}

func (g *groups) add(id, text string) { g.addAlike(id, text, text) }

// addAlike groups a text with the others of its gist. Where they differ, the gist stands for them all.
func (g *groups) addAlike(id, text, gist string) {
	found := g.known[gist]
	if found == nil {
		if g.known == nil {
			g.known = map[string]*group{}
		}
		found = &group{text: text}
		g.known[gist] = found
		g.all = append(g.all, found)
	}
	if found.text != text {
		found.text = gist
	}
	found.hosts = append(found.hosts, id)
}

// addHost adds each state that changed, failed or warned, and the reason why the host's run broke off.
func (g *groups) addHost(host *result.Host, color bool) {
	for _, tag := range host.Returns.Names() {
		state := host.Returns.Child(tag)
		if !isNotable(state) {
			continue
		}
		gist := description{palette: palette(color), withoutContext: true}
		gist.state(tag, state)
		g.addAlike(host.ID, State(tag, state, color), gist.String())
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
	var headings []string
	texts := map[string][]string{}
	for _, one := range g.all {
		heading := "On " + Names(one.hosts) + ":"
		if texts[heading] == nil {
			headings = append(headings, heading)
		}
		texts[heading] = append(texts[heading], one.text)
	}
	for _, heading := range headings {
		out.WriteString(gap)
		out.lines(margin, bold, heading)
		for line := range strings.Lines(strings.Join(texts[heading], "")) {
			out.WriteString(margin + line)
		}
	}
}

// WithoutContext leaves of a unified diff only what changes. One edit then reads the same on every host,
// though a line near it holds each host's own name.
func WithoutContext(diff string) string {
	var changes strings.Builder
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "@@") {
			changes.WriteString("@@\n")
		} else if !strings.HasPrefix(line, " ") {
			changes.WriteString(line)
		}
	}
	return changes.String()
}
