// Package survey compiles and renders as much of a run as it can, applying nothing, and keeps what that showed.
package survey

import (
	"errors"
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/preview"
	"formula/formula/internal/trace"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// Survey is a run that was looked at.
type Survey struct {
	Env *states.Env
	Log *trace.Log
	SLS []string // as asked for; with none, the top file decided
	// Faults are what stopped the pillar, a top file or an SLS from compiling.
	Faults []error

	Tree     *compile.Tree // nil if the pillar or the top file is at fault
	Written  *value.Dict   // the high data, before extend and the requisites changed it
	Chunks   []*compile.Chunk
	Resolver *compile.Resolver
	Rendered []preview.Rendered
	// Templates holds the sources of the templates that each state ran, and under nil those of the SLS files.
	Templates map[*compile.Chunk][]string

	sources map[string][]string // the lines of each file that was read
}

// Take surveys those SLS names, or with none the top file's. The run's trace must have started before its pillar was
// loaded. If that failed, no state is compiled: each error would only follow from it.
func Take(env *states.Env, pillarErr error, sls []string) (_ *Survey, err error) {
	defer value.Catch(&err)
	s := &Survey{Env: env, SLS: sls, Log: trace.Of(env.Run), Faults: Split(pillarErr), sources: map[string][]string{}}
	s.Log.WatchPillar(env.Pillar)
	s.Log.TakeSources() // the pillar's own
	if pillarErr == nil {
		s.compile(sls)
	}
	s.Templates = map[*compile.Chunk][]string{nil: s.Log.TakeSources()}
	s.Resolver = compile.NewResolver(s.Chunks, env.Opts)
	s.render()
	return s, env.Context.Err()
}

func (s *Survey) compile(sls []string) {
	tree, err := preview.Load(s.Env, sls)
	if s.Faults = Split(err); tree == nil {
		return
	}
	s.Tree, s.Written = tree, tree.High.DeepCopy()
	s.Chunks, err = tree.Salvage()
	s.Faults = append(s.Faults, Split(err)...)
}

// Split returns the separate errors that err is made of.
func Split(err error) (all []error) {
	var joined interface{ Unwrap() []error }
	var compiled *compile.Error
	switch _, isLocated := err.(*diag.Error); { //nolint:errorlint // only the outermost error counts
	case err == nil:
	case isLocated:
		all = append(all, err)
	case errors.As(err, &joined):
		for _, part := range joined.Unwrap() {
			all = append(all, Split(part)...)
		}
	case errors.As(err, &compiled):
		for _, problem := range compiled.Problems {
			all = append(all, problem)
		}
	default:
		all = append(all, err)
	}
	return all
}

// Locate returns where an error is, if it says, and what is wrong there on one line. It quotes no source.
func Locate(err error) (at diag.Position, message string) {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if located, ok := cause.(*diag.Error); ok && (located.File != "" || at.File == "") { //nolint:errorlint // each link is looked at
			at, err = located.Position, located.Err
		}
	}
	return at, strings.ReplaceAll(err.Error(), "\n    ", ". ")
}

// HidesContent says whether a state asks that what it writes is not shown.
func HidesContent(chunk *compile.Chunk) bool {
	return slices.ContainsFunc([]string{"show_changes", "show_diff"}, func(key string) bool {
		return chunk.Low.Has(key) && !chunk.Low.Flag(key)
	})
}

// Origin is where a chunk's argument is written, or else its function.
func Origin(chunk *compile.Chunk, argument string) diag.Position {
	if at := chunk.Low.Origin(argument); at.File != "" {
		return at
	}
	return chunk.Low.Origin("fun")
}
