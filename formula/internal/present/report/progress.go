package report

import (
	"fmt"
	"strings"
	"time"

	"formula/formula/internal/result"
	"formula/states"
)

// progress is how far one run has got.
type progress struct {
	id             string // the host's, or "" for a run on this machine
	doing          string
	since          time.Time
	started, total int
	lastLines      []string // of the command that is running
}

const (
	// slow is when a step begins to show its elapsed time and its output.
	slow          = time.Second
	mostLastLines = 5
)

func (p *progress) hear(event states.Event, now time.Time) {
	begin := func(doing string) {
		p.doing = doing
		p.since = now
		p.lastLines = nil
	}
	switch event := event.(type) {
	case result.Rendering:
		begin("rendering")
	case result.Waiting:
		begin("waiting for " + printable(event.For))
	case states.CommandOutput:
		p.lastLines = lastLines(event.Tail)
	case result.RunStarted:
		p.total += event.States
	case result.StateStarted:
		p.started++
		begin(fmt.Sprintf("[%d/%d] %s", min(p.started, p.total), p.total, title(event.Tag)))
	}
}

// lastLines takes a carriage return for the end of a line too, as progress bars use it.
func lastLines(text string) []string {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	lines = lines[max(0, len(lines)-mostLastLines):]
	for i, line := range lines {
		lines[i] = printable(strings.ReplaceAll(line, "\t", " "))
	}
	return lines
}

// rows describes the run in one row, and in up to spare more.
func (p *progress) rows(spare, width int, now time.Time) []string {
	head := ""
	if p.id != "" {
		head = printable(p.id) + ": "
	}
	elapsed := now.Sub(p.since)
	if elapsed < slow {
		return []string{clip(head+p.doing, width)}
	}
	clock := fmt.Sprintf(" (%s)", elapsed.Truncate(time.Second))
	if spare == 0 && len(p.lastLines) > 0 {
		head = clip(head+p.doing, width/2) + clock
		return []string{clip(head+" "+p.lastLines[len(p.lastLines)-1], width)}
	}
	rows := []string{clip(head+p.doing, width-len(clock)) + clock}
	for _, line := range p.lastLines[max(0, len(p.lastLines)-spare):] {
		rows = append(rows, clip("    "+line, width))
	}
	return rows
}

// clip leaves the last column free.
func clip(row string, width int) string {
	runes := []rune(row)
	return string(runes[:max(0, min(len(runes), width-1))])
}
