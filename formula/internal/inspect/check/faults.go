package check

import (
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/inspect/survey"
	"formula/jinja/diag"
)

// The compiler's messages keep Salt's words, and name a list where the fault is in one of its items.
var (
	absentSLS    = lazyRegexp(`^(?:No matching sls found for '(.*?)'|Specified SLS (\S+) in)`)
	absentTarget = lazyRegexp(`A requisite of ('.*') names it as '((?:\w+: )?(.*))'\. An _in`)
)

func (c *checker) checkFaults() {
	for _, fault := range c.Faults {
		at, message := survey.Locate(fault)
		rule := compileError
		switch sls, target := absentSLS().FindStringSubmatch(message), absentTarget().FindStringSubmatch(message); {
		case c.Tree == nil && at.File != "", strings.HasPrefix(fault.Error(), "Rendering SLS"):
			rule = renderError
		case sls != nil:
			at = c.whereNamed(at, sls[1]+sls[2])
			c.unrendered = append(c.unrendered, absent(sls[1]+sls[2]))
		case target != nil:
			module, _, _ := strings.Cut(target[2], ":")
			if c.mayBeUnrendered(&compile.Target{Module: module, Pattern: target[3]}) {
				continue
			}
			rule, at = missingRequisite, c.Item(at, target[3])
			message = "an _in requisite of " + target[1] + " names no state: '" + target[2] + "'; it needs the target's own module, and takes no glob"
		case strings.HasPrefix(message, "A recursive requisite"):
			if rule = requisiteCycle; len(c.Resolver.Cycles()) > 0 {
				continue
			}
		}
		c.report(rule, place{at: at, subject: message}, "%s", message)
	}
}

// whereNamed finds the line of an include, or else of the top file, that asks for an SLS.
func (c *checker) whereNamed(include diag.Position, sls string) diag.Position {
	for _, choice := range c.Log.Chosen {
		if include.File == "" && choice.SLS == sls {
			return c.Item(choice.At, sls)
		}
	}
	return c.Item(include, sls)
}

func (c *checker) checkRendered() {
	for _, rendered := range c.Rendered {
		chunk, reported := rendered.Chunk, c.faulty[rendered.Chunk]
		for _, fault := range survey.Split(rendered.Err) {
			switch at, message := survey.Locate(fault); {
			case strings.Contains(message, "formula does not support the argument"):
			case strings.HasPrefix(message, "the template engine"):
				c.report(unsupportedState, argumentOf(chunk, "template"), "%s", message)
			case at.File != "":
				c.report(renderError, place{at, chunk, message}, "%s (in the template of '%s')", message, chunk.ID)
			case at.Line > 0 && survey.HidesContent(chunk) && !c.ShowHidden:
				c.report(renderError, argumentOf(chunk, contentArgument(chunk)), "the content of '%s' does not render; --show-secrets says why", chunk.ID)
			case at.Line > 0:
				c.report(renderError, argumentOf(chunk, contentArgument(chunk)), "%s (at line %d of the content of '%s')", message, at.Line, chunk.ID)
			case !reported:
				c.report(invalidArgument, argumentOf(chunk, "contents_pillar"), "%s '%s' fails: %s", chunk.State(), chunk.ID, message)
			}
		}
		for _, file := range rendered.Files {
			c.checkOutput(chunk, file)
		}
	}
}

func contentArgument(chunk *compile.Chunk) string {
	if chunk.Low.Has("contents_pillar") {
		return "contents_pillar"
	}
	return "contents"
}
