// Package trace records what a run's templates read and wrote, for the commands that report on a tree.
package trace

import (
	"maps"
	"slices"

	"formula/jinja"
	"formula/jinja/diag"
	"formula/states"
)

// Log is the record of one run. It is not safe for concurrent use, so it is for runs that apply no state.
type Log struct {
	// Outside is where a read that no template makes is put down to, such as the state being looked at.
	Outside diag.Position
	// YAML is every text that was read as YAML, in order.
	YAML []*jinja.Output
	// Written is the output of each file template, by its text.
	Written map[string]*jinja.Output
	// Chosen is what the top file gave the host.
	Chosen []Choice
	// Keys are the pillar's top-level keys, once WatchPillar has been called.
	Keys []*Key

	rendering []func() diag.Position
	dumps     dumps
	ran       map[string]bool
}

// Choice is an SLS name or glob, and the target of a top file that gave it.
type Choice struct {
	SLS, Target string
	At          diag.Position
}

type slot struct{ log *Log }

// Start makes a run trace its origins, and keep a log.
func Start(run *states.Run) *Log {
	log := &Log{Written: map[string]*jinja.Output{}, ran: map[string]bool{}}
	run.TraceOrigins, states.Kept[slot](run).log = true, log
	return log
}

// Of returns the run's log, or nil.
func Of(run *states.Run) *Log {
	if !run.TraceOrigins {
		return nil
	}
	return states.Kept[slot](run).log
}

// Ran notes the source of a template that runs or is imported.
func (l *Log) Ran(source string) { l.ran[source] = true }

// TakeSources returns the sources of the templates that ran since the last call.
func (l *Log) TakeSources() []string {
	defer clear(l.ran)
	return slices.Collect(maps.Keys(l.ran))
}

// Rendering implements jinja.Tracer.
func (l *Log) Rendering(at func() diag.Position) (done func()) {
	l.rendering = append(l.rendering, at)
	return func() { l.rendering = l.rendering[:len(l.rendering)-1] }
}

// Loaded implements jinja.Tracer.
func (l *Log) Loaded(format string, text *jinja.Output, data any) {
	if format == "yaml" {
		l.YAML = append(l.YAML, text)
	}
	l.dumps.recognize(data)
}

func (l *Log) position() diag.Position {
	if len(l.rendering) == 0 {
		return l.Outside
	}
	return l.rendering[len(l.rendering)-1]()
}
