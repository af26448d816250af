package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"formula/formula/internal/present/visible"
)

const (
	maxRows = 10
	// The summary suggests --cache-commands once repeated commands take this share of the run.
	dominatingShare = 1.0 / 3
)

type row struct {
	name       string
	own, total time.Duration
	count      int
}

// Summary is the report on a stopped profile.
func (p *Profile) Summary() string {
	var out strings.Builder
	templates := p.rows(templateKind)
	commands := p.rows(commandKind)
	states := p.rows(stateKind)
	fmt.Fprintf(&out, "Profile: %s in all\n", milliseconds(p.run.end))
	for _, part := range []row{
		sum("templates", templates),
		sum("commands called from templates", commands),
		sum("states", states),
		{name: "the rest: configuration, grains, compiling and output", own: p.run.own()},
	} {
		fmt.Fprintf(&out, "%11s %4.0f%%  %s\n", milliseconds(part.own), 100*p.share(part.own), part.name)
	}
	writeTable(&out, "template", templates)
	writeTable(&out, "command", commands)
	writeTable(&out, "state", states)
	return out.String() + p.advice()
}

func (p *Profile) share(part time.Duration) float64 {
	return float64(part) / float64(max(p.run.end, 1))
}

// rows adds up the spans of one kind by name, slowest first.
func (p *Profile) rows(of kind) []row {
	var rows []row
	place := map[string]int{}
	for _, s := range p.spans {
		if s.kind != of {
			continue
		}
		i, known := place[s.name]
		if !known {
			i = len(rows)
			place[s.name] = i
			rows = append(rows, row{name: s.name})
		}
		rows[i].own += s.own()
		if !s.isRecursive() {
			rows[i].total += s.end - s.start
		}
		if !s.parsing {
			rows[i].count++
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.own, a.own) })
	return rows
}

func (s *span) isRecursive() bool {
	for outer := s.parent; outer != nil; outer = outer.parent {
		if outer.kind == s.kind && outer.name == s.name {
			return true
		}
	}
	return false
}

func sum(name string, rows []row) row {
	all := row{name: name}
	for _, r := range rows {
		all.own += r.own
		all.count += r.count
	}
	return all
}

func writeTable(out *strings.Builder, title string, rows []row) {
	if len(rows) == 0 {
		return
	}
	const columns = "%11s %11s %6v  %s\n"
	fmt.Fprintf(out, "\n"+columns, "own", "total", "runs", title)
	for _, r := range rows[:min(len(rows), maxRows)] {
		fmt.Fprintf(out, columns, milliseconds(r.own), milliseconds(r.total), r.count, visible.Line(r.name))
	}
	if len(rows) > maxRows {
		rest := sum(fmt.Sprintf("%d more", len(rows)-maxRows), rows[maxRows:])
		fmt.Fprintf(out, columns, milliseconds(rest.own), "", rest.count, rest.name)
	}
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func (p *Profile) advice() string {
	var repeats row
	for _, s := range p.spans {
		if s.repeated {
			repeats.own += s.own()
			repeats.count++
		}
	}
	if p.share(repeats.own) < dominatingShare {
		return ""
	}
	return fmt.Sprintf("\nTemplates ran the same commands again: repeats took %s, %.0f%% of the run (%d in all).\n"+
		"--cache-commands runs each once, until a state changes something.\n", milliseconds(repeats.own),
		100*p.share(repeats.own), repeats.count)
}
