// Package problem gives what is wrong in a user's files a kind and a position, so that nothing need read its wording.
package problem

import (
	"errors"
	"slices"
	"strings"

	"formula/jinja/diag"
)

// Kind says what sort of thing is wrong.
type Kind string

// The kinds.
const (
	Other            Kind = "other"
	Pillar           Kind = "pillar"            // the pillar did not compile
	Top              Kind = "top"               // the top file cannot be read
	NoMatch          Kind = "no-match"          // the top file gives the host no SLS
	NoStates         Kind = "no-states"         // the top file's SLS files declare no state
	Disabled         Kind = "disabled"          // state.disable has switched the run off
	Render           Kind = "render"            // an SLS does not render
	NoRenderer       Kind = "no-renderer"       // a renderer or template engine is not available
	Malformed        Kind = "malformed"         // an SLS renders, and is not well formed
	MissingSLS       Kind = "missing-sls"       // Name is the SLS that is not there
	EmptyInclude     Kind = "empty-include"     // Name is the SLS whose include has nothing under it
	MissingSource    Kind = "missing-source"    // Name is the file that the file roots lack
	MissingRequisite Kind = "missing-requisite" // Module and Name are the target that matches no state
	Cycle            Kind = "cycle"             // states wait for one another
)

// Problem is one thing that is wrong.
type Problem struct {
	Kind Kind
	// At is the innermost place that the error names. Its File is "" if there is none.
	At diag.Position
	// Message says what is wrong there, on one line. It quotes no source.
	Message string
	// ID is the state at fault, where one is known.
	ID string
	// Module and Name are what is missing, for the kinds that say so. Name is also set for a missing import.
	Module, Name string

	// Err is the whole error, with the source lines and the imports that led there.
	Err error
}

// missingTemplate is the error of an import or an include that is not there.
type missingTemplate interface {
	error
	MissingTemplate() string
}

// New gives an error a kind.
func New(kind Kind, err error) *Problem {
	p := &Problem{Kind: kind, Err: err}
	innermost := err
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		located, ok := cause.(*diag.Error) //nolint:errorlint // each link of the chain is looked at
		if ok && (located.File != "" || p.At.File == "") {
			p.At = located.Position
			innermost = located.Err
		}
	}
	if missing, ok := errors.AsType[missingTemplate](err); ok {
		p.Name = missing.MissingTemplate()
	}
	p.Message = strings.ReplaceAll(innermost.Error(), "\n    ", ". ")
	return p
}

// Errorf makes a problem at a position, which may be zero.
func Errorf(kind Kind, at diag.Position, format string, args ...any) *Problem {
	return New(kind, diag.Errorf(at, format, args...))
}

func (p *Problem) Error() string { return p.Err.Error() }

func (p *Problem) Unwrap() error { return p.Err }

// List is an error that holds every problem which stopped a stage.
type List []*Problem

// Messages returns each problem as text, as the state functions return them.
func (l List) Messages() []string {
	messages := make([]string, len(l))
	for i, p := range l {
		messages[i] = p.Error()
	}
	return messages
}

func (l List) Error() string { return strings.Join(l.Messages(), "\n") }

// Err returns the list as an error, which is nil if it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

// Has says whether one of the problems is of that kind.
func (l List) Has(kind Kind) bool {
	return slices.ContainsFunc(l, func(p *Problem) bool { return p.Kind == kind })
}

// Split takes any error apart into its problems. A part that has no kind gets Other.
func Split(err error) List { return SplitAs(Other, err) }

// SplitAs is Split with another kind for the parts that have none.
func SplitAs(kind Kind, err error) List {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		switch cause := cause.(type) { //nolint:errorlint // each link of the chain is looked at
		case List:
			return cause
		case *Problem:
			return List{cause}
		case *diag.Error: // whatever it wraps happened at this one place
			return List{New(kind, err)}
		case interface{ Unwrap() []error }:
			var all List
			for _, part := range cause.Unwrap() {
				all = append(all, SplitAs(kind, part)...)
			}
			return all
		}
	}
	if err == nil {
		return nil
	}
	return List{New(kind, err)}
}
