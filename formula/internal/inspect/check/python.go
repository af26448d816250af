package check

import (
	"strings"

	"formula/formula/internal/engine/python"
	"formula/formula/internal/engine/saltnames"
	"formula/jinja/diag"
)

var crossCall = lazyRegexp(`__salt__\[\s*['"](\w+\.\w+)['"]\s*\]`)

// checkPython warns of the functions that the site's Python names and formula lacks.
// Only a run can tell whether it reaches them, so they refuse none.
func (c *checker) checkPython() {
	for _, file := range python.Of(c.Env).FilesInUse() {
		for number, line := range strings.Split(file.Text, "\n") {
			for _, match := range crossCall().FindAllStringSubmatch(line, -1) {
				name := match[1]
				if _, err := c.own.Modules.Function(c.own, name); saltnames.IsOnlyInSalt(err) && !isComment(line) {
					p := place{at: diag.Position{File: file.Path, Line: number + 1}, subject: name}
					c.report(mayBeUnsupported, p, "Salt has the function %s and formula lacks it; "+
						"this line fails if it runs without --with-salt", name)
				}
			}
		}
	}
}
