package check

import (
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/saltnames"
	"formula/formula/internal/inspect"
	"formula/formula/internal/present/location"
	"formula/jinja/bind"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

func (c *checker) checkState(chunk *compile.Chunk) {
	state, err := c.own.Modules.State(c.own, chunk.State())
	if err != nil {
		c.checkUnavailable(chunk, err)
	}
	if err != nil || state.Signature == nil {
		c.checkSpelling(chunk, nil)
		c.noteSwitches(chunk, nil)
		return
	}
	signature := state.Signature()
	c.noteSwitches(chunk, signature)
	meant := c.checkSpelling(chunk, signature)
	for _, parameter := range signature.Parameters {
		given, isGiven := chunk.Low.LookupText(parameter.Name)
		if !isGiven && parameter.Required && !slices.Contains(meant, parameter.Name) {
			c.report(missingArgument, argumentOf(chunk, parameter.Name), "%s needs the argument '%s'",
				chunk.State(), parameter.Name)
		}
		if text, _ := given.(string); !isGiven || strings.HasPrefix(text, "__slot__:") {
			continue
		}
		if err := signature.Fit(parameter.Name, given); err != nil && !parameter.Unsupported { // see checkGaps
			c.report(invalidArgument, argumentOf(chunk, parameter.Name), "%s: %v", chunk.State(), err)
		}
	}
}

func (c *checker) checkUnavailable(chunk *compile.Chunk, err error) {
	name := chunk.State()
	p := place{inspect.Origin(chunk, "fun"), chunk, name}
	suggestion := func() string {
		return diag.DidYouMean(name, slices.Concat(c.own.Modules.StateNames(c.own), saltnames.States()))
	}
	switch {
	case !isMistake(err): // checkGaps reports it
	case isRuledOut(err):
		c.report(unknownState, p, "%v", err)
	case c.isInPython(chunk):
		c.report(unloadedModule, p, "%s is in the file roots' _states, and does not load here", name)
	case c.Env.Opts.Flag("with_salt"):
		c.report(mayBeUnsupported, p, leftToSalt, name, c.suggest(suggestion))
	default:
		c.report(unknownState, p, "there is no state %s%s", name, c.suggest(suggestion))
	}
}

// isInPython finds a state of the formula's own whose module declines to load on this machine.
func (c *checker) isInPython(chunk *compile.Chunk) bool {
	return c.pythonHas(chunk, "def "+chunk.Function+"(", "def "+chunk.Function+"_(")
}

// isTakenInPython finds an argument that a state of the formula's own picks out of its **kwargs.
func (c *checker) isTakenInPython(chunk *compile.Chunk, name string) bool {
	return c.pythonHas(chunk, `"`+name+`"`)
}

// pythonHas looks for any of the texts in the source of a state's module, in which all quotes count as double.
func (c *checker) pythonHas(chunk *compile.Chunk, texts ...string) bool {
	files, _ := c.Env.Files.List(chunk.Env(c.Env).Saltenv, "_states")
	return slices.ContainsFunc(files, func(file states.File) bool {
		content, _ := c.Env.Files.Read(file)
		source := strings.ReplaceAll(string(content), `'`, `"`)
		named := file.Name == "_states/"+chunk.Module+".py" ||
			strings.HasPrefix(file.Name, "_states/"+chunk.Module+"/") ||
			strings.Contains(source, `__virtualname__ = "`+chunk.Module+`"`) ||
			strings.Contains(source, `return "`+chunk.Module+`"`)
		return named && slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(source, text) })
	})
}

// keywords are the arguments of every state that are long enough for a near miss of one to be a mistake.
var keywords = strings.Fields(`require require_in require_any watch watch_in watch_any onchanges
	onchanges_in onchanges_any onfail onfail_in onfail_any onfail_all prereq prereq_in listen listen_in
	onlyif unless creates check_cmd failhard reload_modules`)

// checkSpelling reports the arguments that a state refuses or was not meant to get, and returns those that were meant.
func (c *checker) checkSpelling(chunk *compile.Chunk, signature *bind.Signature) (meant []string) {
	for _, name := range chunk.Low.Names() {
		if compile.IsKeyword(name) || signature != nil && signature.Has(name) {
			continue
		}
		known := keywords
		if signature != nil {
			known = slices.Concat(signature.Names(), keywords)
		}
		near := nearMiss(name, known)
		switch refused := signature != nil && !signature.TakesExtra(); {
		case refused:
			near = diag.Nearest(name, known)
		case near == "" || passesArgumentsOn(chunk) || c.isTemplateVariable(chunk, name) ||
			c.isTakenInPython(chunk, name):
			continue
		case signature == nil && strings.TrimRight(name, "sd") != near && len(near) < len("onchanges"):
			continue // its own arguments are unknown, and one may well be called "match" or "create"
		}
		suggestion := ""
		if near != "" {
			meant = append(meant, near)
			suggestion = "; did you mean '" + near + "'?"
		}
		c.report(unknownArgument, argumentOf(chunk, name), "%s has no argument '%s'%s", chunk.State(), name, suggestion)
	}
	return meant
}

// passesArgumentsOn says whether the state's arguments are those of some other function.
func passesArgumentsOn(chunk *compile.Chunk) bool { return chunk.Module == "module" }

func (c *checker) isTemplateVariable(chunk *compile.Chunk, name string) bool {
	return tagWords(c.Templates[chunk]).has(name)
}

// checkRepeats looks at the states as they are written, since a chunk keeps only the last of each argument.
func (c *checker) checkRepeats() {
	for id, body := range c.Written.All() {
		if extensions, ok := body.(*value.List); ok {
			for _, extension := range extensions.Items {
				block, _ := extension.(*value.Dict)
				for id, body := range block.All() {
					c.checkRepeatsIn(body, block.Origin(id))
				}
			}
		}
		c.checkRepeatsIn(body, c.Written.Origin(id))
	}
}

func (c *checker) checkRepeatsIn(body any, idAt diag.Position) {
	declarations, _ := body.(*value.Dict)
	for _, declaration := range declarations.All() {
		last := map[string]*value.Dict{}
		for _, item := range value.OneOrMany(declaration) {
			argument, _ := item.(*value.Dict)
			for _, name := range argument.Names() {
				at := argument.Origin(name)
				earlier := last[name]
				if earlier != nil && value.Repr(earlier.Get(name)) != value.Repr(argument.Get(name)) && !addsUp(name) &&
					!c.silencedAt(idAt, duplicateArgument) {
					c.report(duplicateArgument, place{at: at, subject: name},
						"'%s' is given again, so the one at %s is dropped", name, location.Short(earlier.Origin(name)))
				}
				last[name] = argument
			}
		}
	}
}

// addsUp says whether every copy of the argument counts.
func addsUp(name string) bool {
	return name == "names" || name == compile.Use ||
		name != compile.ListenIn && compile.IsKeyword(name) && strings.HasSuffix(name, "_in")
}
