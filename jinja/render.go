package jinja

import (
	"context"
	"fmt"
	"slices"

	"formula/jinja/diag"
	"formula/jinja/value"
)

// Limits on one render.
const (
	maxCalls = 500        // how deep macros, includes, imports and recursive loops may call each other
	maxSteps = 20_000_000 // loop passes and such calls, in all
)

// render is one run of a template, with all that it imports.
type render struct {
	Options
	out      *Output
	current  *frame // left where it was by an abort, which is how an error finds its position
	depth    int
	steps    uint
	memory   memoryWatch
	base     layer
	globals  *layer // what a template sees without context
	loaded   map[string]*loaded
	captured *Output // of the last macro or block to return
	// assigned holds, for a Tracer, the output of each set block by its text.
	assigned map[string]*Output
}

// frame is one activation of a template's top level, a macro, a block or a recursive loop.
type frame struct {
	*render
	*surroundings
	slots      []any
	outer      *frame // where this one's code was defined
	caller     *frame
	line       int
	autoescape bool
	blockText  any    // the subject of a filter block's filters
	imported   []bool // by slot: set by an import, and so not exported
}

// surroundings are what a frame shares with the macros and loops that it defines.
type surroundings struct {
	template    *Template
	context     *layer
	inheritance *inheritance
	super       []*block // the definitions that the running block replaced
}

func newRender(options Options) *render {
	if options.Context == nil {
		options.Context = context.Background()
	}
	if options.YAML == nil {
		options.YAML = &YAMLCache{}
	}
	options.MapLines = options.MapLines || options.TraceOrigins
	r := &render{Options: options, out: &Output{mapped: options.MapLines}, base: layer{variables: options.Variables}}
	r.globals = &r.base
	return r
}

func (r *render) run(t *Template) (err error) {
	defer value.Catch(&err)
	r.memory.start()
	defer r.memory.stop()
	r.execute(t, r.globals)
	return nil
}

// enter starts a frame, which the caller ends with leave.
func (r *render) enter(s *surroundings, code *function, outer *frame) *frame {
	r.depth++
	if r.depth > maxCalls {
		fail("macros, includes or imports are nested more than %d levels deep", maxCalls)
	}
	r.step()
	r.current = &frame{render: r, surroundings: s, slots: make([]any, code.slots), outer: outer, caller: r.current}
	if outer != nil {
		r.current.autoescape = outer.autoescape
	}
	return r.current
}

func (f *frame) leave() {
	f.depth--
	f.current = f.caller
}

// step counts a loop pass or a call. It aborts a render that was interrupted, or is past its limits.
func (r *render) step() {
	r.steps++
	if r.steps%64 == 0 {
		check(r.Context.Err())
	}
	if r.memory.due.Load() {
		r.memory.measure()
	}
	if r.steps > maxSteps {
		fail("the template makes more than the limit of %d loop passes and calls", maxSteps)
	}
}

// capture collects what write puts out.
func (r *render) capture(write func()) *Output {
	saved := r.out
	captured := &Output{mapped: r.MapLines}
	r.out = captured
	write()
	r.out = saved
	r.captured = captured
	return captured
}

// asValue is captured output as an expression sees it.
func (f *frame) asValue(captured *Output) any {
	if f.autoescape {
		return value.Markup(captured.String())
	}
	return captured.String()
}

func (f *frame) position() diag.Position { return diag.Position{File: f.template.file, Line: f.line} }

// locate gives err the position where the render stopped, and the calls that led there.
func (r *render) locate(err error) error {
	f := r.current
	located, ok := err.(*diag.Error) //nolint:errorlint // Unwrapping would drop what the wrapper says.
	if ok && located.File != "" {
		copied := *located
		copied.Chain = slices.Clip(copied.Chain)
		located = &copied
	} else {
		located = &diag.Error{Position: f.position(), Err: err, Source: diag.LineOf(f.template.source, f.line)}
		f = f.caller
	}
	for last := located.Position; f != nil; f = f.caller {
		if f.position() != last {
			last = f.position()
			located.Chain = append(located.Chain, last)
		}
	}
	return located
}

func check(err error) {
	if err != nil {
		value.Abort(err)
	}
}

func must[T any](result T, err error) T {
	check(err)
	return result
}

func fail(format string, args ...any) { value.Abort(fmt.Errorf(format, args...)) }

// truth is bool(v), which a strict Undefined refuses.
func truth(v any) bool {
	if b, ok := v.(bool); ok {
		return b
	}
	check(value.Defined(v))
	return value.Truth(v)
}
