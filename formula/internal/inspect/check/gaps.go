package check

import (
	"errors"
	"slices"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/gaps"
	"formula/formula/internal/engine/saltnames"
	"formula/formula/internal/input/config"
	"formula/formula/internal/inspect"
	"formula/jinja/diag"
	"formula/states"
)

// checkGaps reports all that a run would be refused for, at each place.
func (c *checker) checkGaps() {
	rule := unsupportedState
	outcome := "a run is refused without --with-salt or --allow-missing"
	if c.Env.Opts.Flag("with_salt") {
		rule = mayBeUnsupported
		outcome = "the host's Salt will run it"
	} else if c.Env.Opts.Flag("allow_missing") {
		rule = mayBeUnsupported
		outcome = "the state will fail"
	}
	c.lacking = map[*compile.Chunk]bool{}
	for _, gap := range gaps.Find(c.own, c.Chunks) {
		what := gap.What + " (" + gap.Count() + ")"
		for _, use := range gap.Uses {
			c.lacking[use.Chunk] = true
			p := place{inspect.Origin(use.Chunk, use.Argument), use.Chunk, gap.What}
			if gap.Cause != nil {
				c.report(rule, p, "formula cannot run %s: %s; %s", what, gap.Why(), outcome)
			} else {
				c.report(rule, p, "Salt has %s and formula lacks it; %s", what, outcome)
			}
		}
	}
}

// isMistake says whether the error of a lookup is about a name that Salt would not find either.
func isMistake(err error) bool {
	return errors.As(err, new(*states.NotFoundError)) && !saltnames.IsOnlyInSalt(err)
}

// isRuledOut says whether a setting such as disable_modules made a lookup fail.
func isRuledOut(err error) bool {
	missing, isMissing := errors.AsType[*states.NotFoundError](err)
	return isMissing && errors.Is(missing.Reason, config.ErrRuledOut)
}

// leftToSalt takes a name, and a suggestion or "".
const leftToSalt = "%s is left to the host's Salt, which has it only through an extension%s"

// checkCalls reports the functions in module.run, guards and slots that nothing has.
func (c *checker) checkCalls(chunk *compile.Chunk) {
	for _, call := range gaps.Calls(c.own, chunk) {
		name := call.Function
		_, err := c.own.Modules.Function(c.own, name)
		if !isMistake(err) {
			continue
		}
		missing, _ := errors.AsType[*states.NotFoundError](err)
		p := place{inspect.Origin(chunk, call.Argument), chunk, name}
		suggestion := func() string {
			return diag.DidYouMean(name, slices.Concat(missing.Known(), saltnames.Functions()))
		}
		switch {
		case missing.Reason != nil:
			c.report(unloadedModule, p, "%v", err)
		case c.Env.Opts.Flag("with_salt"):
			c.report(mayBeUnsupported, p, leftToSalt, name, c.suggest(suggestion))
		default:
			c.report(unknownFunction, p, "there is no function %s%s", name, c.suggest(suggestion))
		}
	}
}
