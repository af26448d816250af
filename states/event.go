package states

import (
	"context"

	"formula/jinja/diag"
)

// Event is something that has happened in a run. A listener picks out the types that it knows, and passes over the rest.
type Event any

// Listen adds a listener, before the run begins. It is called in the sender's goroutine, so by parallel states at once.
func (r *Run) Listen(listener func(Event)) { r.listeners = append(r.listeners, listener) }

// Send tells every listener of an event.
func (r *Run) Send(event Event) {
	for _, listener := range r.listeners {
		listener(event)
	}
}

// WorkKind says what a Work is spent on.
type WorkKind int

// The kinds of work.
const (
	StateWork    WorkKind = iota
	TemplateWork          // rendering a document, or a template that it imports
	ParsingWork           // parsing an imported template
	CommandWork           // a program that a template runs
)

// Work is a stretch of a run that a profile would time.
type Work struct {
	Kind WorkKind
	// Name is the state, the template's path or the program. It is never a command's text, which may hold secrets.
	Name string
	// Repeated marks a command that has run before, since the host last changed.
	Repeated bool

	// Parent is the work that this is a part of, or nil.
	Parent *Work
	// From is the line of the template that runs a command, as nearly as it is known.
	From diag.Position

	// These belong to the goroutine that renders a document.
	importing *Work                // the innermost import that it is in
	line      func() diag.Position // where it has got to
}

// WorkStarted and WorkFinished are sent only in a run that is Timed.
type (
	WorkStarted  struct{ *Work }
	WorkFinished struct{ *Work }
)

type workKey struct{}

// Begin announces work. What is done with the returned context counts as a part of it, until done is called.
func (r *Run) Begin(ctx context.Context, work Work) (_ context.Context, done func()) {
	if !r.Timed {
		return ctx, func() {}
	}
	begun := r.start(ctx, work)
	return context.WithValue(ctx, workKey{}, begun), func() { r.Send(WorkFinished{begun}) }
}

func (r *Run) start(ctx context.Context, work Work) *Work {
	if outer, ok := ctx.Value(workKey{}).(*Work); ok {
		work.Parent = outer
		if outer.importing != nil {
			work.Parent = outer.importing
		}
		work.From = diag.Position{File: outer.Name}
		if work.Kind == CommandWork && outer.line != nil {
			work.From = outer.line()
		}
	}
	r.Send(WorkStarted{&work})
	return &work
}

// Entering is jinja.Options.Entering for the document whose work ctx belongs to. It announces each import.
func (r *Run) Entering(ctx context.Context) func(file string, line func() diag.Position) (done func()) {
	document, ok := ctx.Value(workKey{}).(*Work)
	if !ok {
		return nil
	}
	return func(file string, line func() diag.Position) func() {
		if document.line == nil { // the first template is the document itself
			document.line = line
			return func() { document.line = nil }
		}
		outer := document.importing
		imported := r.start(ctx, Work{Kind: TemplateWork, Name: file})
		document.importing = imported
		return func() {
			document.importing = outer
			r.Send(WorkFinished{imported})
		}
	}
}
