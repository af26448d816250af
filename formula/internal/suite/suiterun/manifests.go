package suiterun

import (
	"errors"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/manifest"
	"formula/formula/internal/present/secrets"
	"formula/states"
)

// checkManifests notes what is wrong with the Kubernetes objects in a suite's files.
func (t *trial) checkManifests(env *states.Env, rendered []engine.Rendered) {
	if t.manifests == nil {
		return
	}
	findings, err := t.manifests.Check(env, rendered)
	if err != nil {
		t.abort(err) // a server that does not answer is no fault of the formula
		return
	}
	mask := secrets.Masker(env.Run)
	for _, found := range findings {
		t.note(errors.New(mask(found.String())), found.At, found.Fault == manifest.Deprecated && !t.Strict)
	}
}
