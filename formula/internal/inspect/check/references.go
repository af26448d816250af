package check

import (
	"path"

	"formula/formula/internal/trace"
	"formula/jinja/value"
)

// reclassReference matches ${a:b}. A shell's ${NAME}, ${NAME:-default} and ${NAME:1} are left alone.
var reclassReference = lazyRegexp(`\$\{([A-Za-z_][\w-]*)(?::[A-Za-z_][\w.-]*)+\}`)

// checkReferences finds reclass references in pillar files.
// Only reclass resolves them, so they reach the host as typed.
func (c *checker) checkReferences() {
	topKeys := map[string]bool{"_param": true}
	for _, key := range c.Log.Keys {
		topKeys[key.Name] = true
	}
	c.Log.EachKey(func(key *trace.Key) {
		text, _ := value.AsText(key.Value)
		at := key.Origin()
		if path.Ext(at.File) != ".sls" && c.Env.Opts.Flag("ext_pillar") {
			return // reclass has read it, so the reference was escaped on purpose
		}
		for _, match := range reclassReference().FindAllStringSubmatch(text, -1) {
			// Other programs write ${env:HOME} and the like. A reference starts at a key of the pillar.
			if topKeys[match[1]] {
				const format = "the pillar key '%s' holds %s, which only reclass resolves; here it stays as it is typed"
				c.report(unresolvedReference, place{at: at, subject: match[0]}, format, key.Path(), match[0])
			}
		}
	})
}
