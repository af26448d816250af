package engine

import (
	"formula/formula/internal/engine/compile"
	"formula/formula/internal/trace"
	"formula/jinja/diag"
	"formula/states"
)

// Origin is what wrote a line of a state's file: a line of its template or source, or else the argument
// that holds the content. A template's lines are followed through its tags only in a run that keeps a trace.Log.
func Origin(env *states.Env, chunk *compile.Chunk, file states.Output, line int) diag.Position {
	if log := trace.Of(env.Run); log != nil && file.Source != "" {
		written := log.Written[string(file.Content)]
		if written != nil && written.Position(line).File != "" {
			return written.Position(line)
		}
	}
	saltenv, name, _ := states.ParseSaltURL(file.Source, chunk.Env(env).Saltenv)
	if served, err := env.Files.Find(saltenv, name); err == nil {
		return diag.Position{File: served.Path, Line: line}
	}
	for _, argument := range []string{"contents", "dataset"} {
		if at := chunk.Low.Origin(argument); at.File != "" {
			return at
		}
	}
	return chunk.Low.Origin("fun")
}
