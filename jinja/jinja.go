// Package jinja renders Jinja 3.1 templates as Salt configures them.
//
// The grammar, the scopes and Python's values are this package's. A template becomes a table of compiled statements,
// and a skeleton of tags that point into the table. pongo2 builds the block tree from the skeleton, and runs it.
package jinja

import (
	"context"
	"errors"
	"slices"

	"github.com/flosch/pongo2/v6"

	"formula/jinja/diag"
	_ "formula/jinja/internal/filters" // registers the filters
	"formula/jinja/internal/lexer"
	"formula/jinja/internal/parser"
	_ "formula/jinja/internal/predicates" // registers the tests
	"formula/jinja/value"
)

// Syntax holds the options of Jinja's environment that change how a template is read.
// The zero value is Jinja's defaults.
type Syntax = lexer.Syntax

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	file       string
	source     string
	statements []statement
	tree       *pongo2.NodeWrapper
	top        *scope
	branches   []Branch
}

// Branch is one arm of an if statement: its if, an elif or its else.
type Branch struct {
	Line int
	// Arm counts from 0 within the statement. A statement's arms are next to each other in Template.Branches.
	Arm int
}

// File returns the name that the template was parsed under.
func (t *Template) File() string { return t.file }

// Branches lists the arms of the template's if statements.
func (t *Template) Branches() []Branch { return slices.Clone(t.branches) }

// Options are what one render may use. The zero value has no variables and no imports.
type Options struct {
	// Context stops the render when it ends.
	Context context.Context
	// Variables are seen by the template and by all that it imports, with or without context.
	Variables *value.Dict
	// Loader finds imports, includes and parents.
	Loader Loader
	// AllowUndefined makes what is undefined print as nothing, where it would be an error.
	AllowUndefined bool
	// MapLines makes the output remember which source line wrote each of its lines.
	MapLines bool
	// TraceOrigins gives the keys of dict literals and of loaded YAML their source positions. It implies MapLines.
	TraceOrigins bool
	// Tracer, if set, is told what the render does. It needs TraceOrigins.
	Tracer Tracer
	// Entering, if set, is called as the template starts, and as each import or include does, with a way to ask
	// which line the render is at. The render calls done as that template ends.
	Entering func(file string, at func() diag.Position) (done func())
	// YAML, if set, lets renders share the YAML that they parse.
	YAML *YAMLCache
	// OnBranch, if set, is told each branch that runs, by its index in t.Branches.
	OnBranch func(t *Template, branch int)
}

// Loader finds templates by name. A render asks once for each name.
type Loader interface {
	// Load returns an error that is fs.ErrNotExist for a missing template. The globals, which may be nil,
	// hide Options.Variables from templates that run without context, until the next Load.
	Load(name string) (template *Template, globals *value.Dict, err error)
}

// Parse reads a template. File is its name in errors, which are of type *diag.Error.
func Parse(file, source string, syntax Syntax) (*Template, error) {
	t := &Template{file: file, source: lexer.Normalize(source)}
	body, err := parser.Parse(t.source, syntax)
	if err == nil {
		err = compile(t, body)
	}
	if located, ok := errors.AsType[*diag.Error](err); ok {
		located.File = file
		located.Source = diag.LineOf(t.source, located.Line)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Render runs the template. An error is a *diag.Error.
func (t *Template) Render(options Options) (*Output, error) {
	r := newRender(options)
	if r.Tracer != nil {
		done := r.Tracer.Rendering(func() diag.Position { return r.current.position() })
		defer done()
	}
	if err := r.run(t); err != nil {
		return nil, r.locate(r.suggestName(err))
	}
	return r.out, nil
}
