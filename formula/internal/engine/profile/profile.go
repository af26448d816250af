// Package profile records where a run's time goes: in templates, in the commands that they call, and in states.
package profile

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"formula/formula/internal/engine/compile"
	"formula/jinja/diag"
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
	parsing    bool // the reading of a template, which is no render of it

	// These belong to the goroutine that renders a document.
	innermost *span                // the import that it is in
	at        func() diag.Position // the line that it is at
}

// Profile is a states.Profiler. It is safe for parallel states.
type Profile struct {
	clock func() time.Duration
	mutex sync.Mutex
	run   span
	spans []*span // in the order that they began
}

// New starts the clock.
func New() *Profile {
	began := time.Now()
	return &Profile{clock: func() time.Duration { return time.Since(began) }}
}

// Of returns a run's profile, or nil if it has none.
func Of(run *states.Run) *Profile {
	p, _ := run.Profiler.(*Profile)
	return p
}

type spanKey struct{}

func (p *Profile) current(ctx context.Context) *span {
	if s, ok := ctx.Value(spanKey{}).(*span); ok {
		return s
	}
	return &p.run
}

func (p *Profile) begin(ctx context.Context, s *span) (done func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	s.parent = cmp.Or(p.current(ctx).innermost, p.current(ctx))
	s.start, s.end = p.clock(), -1
	s.parent.children, p.spans = append(s.parent.children, s), append(p.spans, s)
	return func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		s.end = p.clock()
	}
}

// State begins a state. Its work is done with the context returned.
func (p *Profile) State(ctx context.Context, chunk *compile.Chunk) (_ context.Context, done func()) {
	s := &span{kind: stateKind, name: chunk.State() + " " + chunk.ID}
	if chunk.Module == "cmd" && chunk.ID == chunk.Name && strings.ContainsAny(chunk.ID, " \t\n=") { // the ID is the command's text
		s.name = fmt.Sprintf("%s (state %d, in %s)", chunk.State(), chunk.Index+1, chunk.SLS)
	}
	return context.WithValue(ctx, spanKey{}, s), p.begin(ctx, s)
}

// Document begins the render of an SLS or a file template, through all of its pipe.
func (p *Profile) Document(ctx context.Context, path string) (_ context.Context, done func()) {
	s := &span{kind: templateKind, name: path}
	return context.WithValue(ctx, spanKey{}, s), p.begin(ctx, s)
}

// Parsing begins the parsing of an imported template.
func (p *Profile) Parsing(ctx context.Context, path string) (done func()) {
	return p.begin(ctx, &span{kind: templateKind, name: path, parsing: true})
}

// Entering is jinja.Options.Entering for the document whose context that is.
func (p *Profile) Entering(ctx context.Context) func(file string, at func() diag.Position) (done func()) {
	document := p.current(ctx)
	return func(file string, at func() diag.Position) func() {
		if document.at == nil { // the document itself
			document.at = at
			return func() { document.at = nil }
		}
		s, outer := &span{kind: templateKind, name: file}, document.innermost
		done := p.begin(ctx, s)
		document.innermost = s
		return func() {
			document.innermost = outer
			done()
		}
	}
}

// TemplateCommand implements states.Profiler.
func (p *Profile) TemplateCommand(ctx context.Context, program string, repeated bool) (done func()) {
	document := p.current(ctx)
	where := document.name
	if document.at != nil {
		where = document.at().String()
	}
	return p.begin(ctx, &span{kind: commandKind, name: strings.TrimSpace(where + " " + program), repeated: repeated})
}

// Stop ends the run, and whatever an interruption left unfinished. Each name then goes through show.
func (p *Profile) Stop(show func(name string) string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.run.end = p.clock()
	for _, s := range p.spans {
		if s.name = show(s.name); s.end < 0 {
			s.end = p.run.end
		}
	}
}

// own is the time during which none of a span's children ran. Parallel states overlap.
func (s *span) own() time.Duration {
	own, covered := s.end-s.start, s.start
	for _, child := range s.children {
		if end := min(child.end, s.end); end > covered {
			own -= end - min(max(child.start, covered), end)
			covered = end
		}
	}
	return own
}
