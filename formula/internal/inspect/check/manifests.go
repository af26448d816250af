package check

import "formula/formula/internal/engine/manifest"

// checkManifests looks at the Kubernetes objects in the rendered files. An error means that the server gave no verdict.
func (c *checker) checkManifests() error {
	if c.Manifests == nil {
		return nil
	}
	rules := map[manifest.Fault]*Rule{
		manifest.Removed:    removedAPI,
		manifest.Deprecated: deprecatedAPI,
		manifest.Refused:    refusedManifest,
	}
	findings, err := c.Manifests.Check(c.Env, c.Rendered)
	for _, found := range findings {
		c.report(rules[found.Fault], place{found.At, found.Chunk, found.Reason}, "%s", found)
	}
	return err
}
