// Package profile records where a run's time goes: in templates, in the commands that they call, and in states.
package profile

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"formula/states"
)

type kind string

const (
	templateKind kind = "template"
	commandKind  kind = "command"
	stateKind    kind = "state"
)

// span is one stretch of work. Its times count from the start of the run.
type span struct {
	kind       kind
	name       string
	start, end time.Duration
	parent     *span
	children   []*span
	repeated   bool // a command that cache_commands would not have run
	parsing    bool // a template was being parsed, which does not count as a run of it
}

// Profile listens to a run's events. It is safe for parallel states.
type Profile struct {
	clock  func() time.Duration
	mutex  sync.Mutex
	run    span
	spans  []*span // in the order that they began
	byWork map[*states.Work]*span
}

// Start starts the clock, and times the run from now on.
func Start(run *states.Run) *Profile {
	began := time.Now()
	return startWith(run, func() time.Duration { return time.Since(began) })
}

func startWith(run *states.Run, clock func() time.Duration) *Profile {
	p := &Profile{clock: clock, byWork: map[*states.Work]*span{}}
	run.Timed = true
	run.Listen(p.handle)
	return p
}

func (p *Profile) handle(event states.Event) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch event := event.(type) {
	case states.WorkStarted:
		s := newSpan(event.Work)
		s.start = p.clock()
		s.parent = cmp.Or(p.byWork[event.Parent], &p.run)
		s.parent.children = append(s.parent.children, s)
		p.spans = append(p.spans, s)
		p.byWork[event.Work] = s
	case states.WorkFinished:
		p.byWork[event.Work].end = p.clock()
	}
}

func newSpan(work *states.Work) *span {
	s := &span{kind: templateKind, name: work.Name, end: -1, repeated: work.Repeated}
	switch work.Kind {
	case states.StateWork:
		s.kind = stateKind
	case states.ParsingWork:
		s.parsing = true
	case states.CommandWork:
		s.kind = commandKind
		s.name = strings.TrimSpace(work.From.String() + " " + work.Name)
	}
	return s
}

// Stop ends the run, and whatever an interruption left unfinished. Each name then goes through show.
func (p *Profile) Stop(show func(name string) string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.run.end = p.clock()
	for _, s := range p.spans {
		s.name = show(s.name)
		if s.end < 0 {
			s.end = p.run.end
		}
	}
}

// own is the time during which none of a span's children ran. Parallel states overlap.
func (s *span) own() time.Duration {
	own := s.end - s.start
	covered := s.start
	for _, child := range s.children {
		if end := min(child.end, s.end); end > covered {
			own -= end - min(max(child.start, covered), end)
			covered = end
		}
	}
	return own
}
