package check

import (
	"errors"
	"fmt"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/inspect"
	"formula/formula/internal/problem"
	"formula/jinja/bind"
	"formula/jinja/diag"
)

// checkProblems reports what stopped the pillar, a top file or an SLS from compiling.
func (c *checker) checkProblems() {
	for _, p := range c.Problems {
		rule := compileError
		at := p.At
		message := p.Message
		switch {
		case p.Kind == problem.Render, c.Tree == nil && at.File != "":
			rule = renderError
		case p.Kind == problem.MissingSLS:
			at = c.whereNamed(at, p.Name)
			c.unrendered = append(c.unrendered, absent(p.Name))
		case p.Kind == problem.MissingRequisite:
			if c.mayBeUnrendered(&compile.Target{Module: p.Module, Pattern: p.Name}) {
				continue
			}
			rule = missingRequisite
			at = c.Item(at, p.Name)
			message = fmt.Sprintf("an _in requisite of '%s' names no state: '%s: %s'", p.ID, p.Module, p.Name) +
				"; it needs the target's own module, and takes no glob"
		case p.Kind == problem.Cycle:
			if len(c.Resolver.Cycles()) > 0 {
				continue // checkRequisites gives the whole cycle
			}
			rule = requisiteCycle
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
		chunk := rendered.Chunk
		reported := c.faulty[rendered.Chunk]
		for _, p := range problem.Split(rendered.Err) {
			at := p.At
			message := p.Message
			unfit, isUnfit := errors.AsType[*bind.Error](p)
			switch {
			case isUnfit && unfit.Unsupported: // checkGaps reports it
			case c.lacking[chunk] && (p.Kind == problem.NoRenderer || at.File == "" && at.Line == 0): // likewise
			case p.Kind == problem.NoRenderer:
				c.report(invalidArgument, argumentOf(chunk, "template"), "%s", message)
			case at.File != "":
				c.report(renderError, place{at, chunk, message}, "%s (in the template of '%s')", message, chunk.ID)
			case at.Line > 0 && inspect.HidesContent(chunk) && !c.ShowHidden:
				c.report(renderError, argumentOf(chunk, contentArgument(chunk)),
					"the content of '%s' does not render; --show-secrets says why", chunk.ID)
			case at.Line > 0:
				c.report(renderError, argumentOf(chunk, contentArgument(chunk)),
					"%s (at line %d of the content of '%s')", message, at.Line, chunk.ID)
			case !reported:
				c.report(invalidArgument, argumentOf(chunk, "contents_pillar"), "%s '%s' fails: %s",
					chunk.State(), chunk.ID, message)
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
