package fileedit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/accumulator"
)

type accumulatedState struct {
	Name     string      `arg:",required"`
	Filename string      `arg:",required"`
	Text     any         `arg:",required"`
	Extra    *value.Dict `arg:",extra"`
}

func init() {
	states.Register(states.Spec[accumulatedState]{
		Name:    "file.accumulated",
		Doc:     "Gathers text for the template or the marked block of another file state.",
		Check:   checkAccumulated,
		Manages: func(*states.Env, *accumulatedState) states.Managed { return states.Managed{} },
	})
}

// checkAccumulated does its work in test mode too: it changes the run, never the host.
func checkAccumulated(env *states.Env, a *accumulatedState) (states.Plan, error) {
	if a.Text == nil {
		return states.Plan{}, errors.New("No text supplied for accumulator")
	}
	var dependents []string
	feedsFile := false
	requiredBy := value.OneOrMany(env.Chunk.Get("require_in"))
	watchedBy := value.OneOrMany(env.Chunk.Get("watch_in"))
	for _, requisite := range slices.Concat(requiredBy, watchedBy) {
		if targets, ok := requisite.(*value.Dict); ok {
			feedsFile = feedsFile || targets.Has("file")
			for _, id := range targets.All() {
				dependents = append(dependents, value.Str(id))
			}
		} else {
			feedsFile = feedsFile || strings.Contains(value.Str(requisite), "file")
			dependents = append(dependents, value.Str(requisite))
		}
	}
	if !feedsFile {
		return states.Plan{}, fmt.Errorf("Orphaned accumulator %s in %s:%s",
			a.Name, env.Chunk.Text("__sls__"), env.Chunk.Text("__id__"))
	}
	if accumulator.Of(env).Add(a.Filename, a.Name, value.OneOrMany(a.Text), dependents) {
		return states.Settled("Accumulator %s for file %s was charged by text", a.Name, a.Filename), nil
	}
	return states.Plan{}, nil
}

// accumulatedFor gives the lines gathered for the running state, or else all those gathered for its file.
func accumulatedFor(env *states.Env, path string) []string {
	var own, all []string
	for _, gathered := range accumulator.Of(env).For(path) {
		all = append(all, value.Strs(gathered.Items)...)
		if slices.Contains(gathered.Dependents, env.Chunk.Text("__id__")) {
			own = append(own, value.Strs(gathered.Items)...)
		}
	}
	if len(own) > 0 {
		return own
	}
	return all
}
