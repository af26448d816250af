package test

import (
	"errors"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// watchFired is every test state's reaction to a watch. It reports the watched states that changed,
// which the runner lists in the chunk, unless the state has its own result, comment or changes.
func watchFired[A any](env *states.Env, _ *A) (states.Plan, error) {
	plan := states.Settled("Watch statement fired.")
	changed := value.OneOrMany(env.Chunk.Get("__changed__"))
	plan.Changes = value.NewDict("Requisites with changes", value.NewList(changed...))
	if comment, ok := env.Chunk.LookupText("comment"); ok {
		plan.Comment = commentText(comment)
	}
	if result, ok := env.Chunk.LookupText("result"); ok && !value.Truth(result) {
		plan.Status = states.Failed
	}
	if env.Chunk.Has("changes") {
		plan.Changes = env.Chunk.Child("changes")
		if plan.Changes == nil {
			return states.Plan{}, errors.New("'changes' must be a dictionary for a test state to react to a watch")
		}
	}
	return plan, nil
}

// commentText gives a list of comments one line each.
func commentText(comment any) string {
	return strings.Join(value.Strs(value.OneOrMany(comment)), "\n")
}
