// Package gaps finds what a run needs that Salt has and formula lacks, so that it is known before anything changes.
package gaps

import (
	"errors"
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/python"
	"formula/formula/internal/engine/saltnames"
	"formula/jinja/value"
	"formula/states"
)

// Gap is one thing that formula lacks, with the states that need it.
type Gap struct {
	// What names it, as in "the state boto_sqs.present".
	What string
	// Cause, if set, is why formula cannot run the site's own Python that has it.
	Cause error
	Uses  []Use
}

// Use is an argument of a state. The state's function is the argument "fun".
type Use struct {
	Chunk    *compile.Chunk
	Argument string
}

// finder collects the gaps of one list of states.
type finder struct {
	env  *states.Env
	gaps List
	// lookups spare a search for each of the states that share a function.
	lookups map[string]lookup
}

type lookup struct {
	state *states.State
	err   error
}

// Find returns the gaps of some states, in the order of first use. env.Modules must be formula's own.
func Find(env *states.Env, chunks []*compile.Chunk) List {
	f := &finder{env: python.OnTrial(env), lookups: map[string]lookup{}}
	for _, chunk := range chunks {
		f.checkState(chunk)
		f.checkCalls(chunk)
	}
	needsPython := func(gap *Gap) bool { return errors.Is(gap.Cause, python.ErrNotInstalled) }
	if slices.ContainsFunc(f.gaps, needsPython) && slices.ContainsFunc(chunks, installsPython) {
		return slices.DeleteFunc(f.gaps, needsPython)
	}
	return f.gaps
}

func installsPython(chunk *compile.Chunk) bool {
	return chunk.Module == "pkg" && strings.Contains(chunk.Name+value.Str(chunk.Low.Get("pkgs")), "python3")
}

func (f *finder) add(what string, cause error, use Use) {
	index := slices.IndexFunc(f.gaps, func(gap *Gap) bool { return gap.What == what })
	if index < 0 {
		index = len(f.gaps)
		f.gaps = append(f.gaps, &Gap{What: what, Cause: cause})
	}
	gap := f.gaps[index]
	if len(gap.Uses) == 0 || gap.Uses[len(gap.Uses)-1] != use {
		gap.Uses = append(gap.Uses, use)
	}
}

// addIfLacking takes the error of a lookup. A name that Salt lacks too is no gap: it fails its own state.
func (f *finder) addIfLacking(what string, err error, use Use) {
	if unavailable, ok := errors.AsType[*python.Unavailable](err); ok {
		f.add(what, unavailable.Reason, use)
	} else if saltnames.IsOnlyInSalt(err) {
		f.add(what, nil, use)
	}
}

func (f *finder) lookUp(name string) lookup {
	found, known := f.lookups[name]
	if !known {
		found.state, found.err = f.env.Modules.State(f.env, name)
		f.lookups[name] = found
	}
	return found
}

func (f *finder) checkState(chunk *compile.Chunk) {
	name := chunk.State()
	if chunk.Function == "mod_watch" && chunk.Low.Has("sfun") { // the reaction of that state, called by name
		name = chunk.Module + "." + chunk.Low.Text("sfun")
	}
	found := f.lookUp(name)
	if found.err != nil {
		f.addIfLacking("the state "+name, found.err, Use{chunk, "fun"})
		return
	}
	if what := StateOnHost(f.env, found.state); what != "" {
		f.add(what, nil, Use{chunk, "fun"})
		return
	}
	for argument, what := range InArguments(found.state, chunk.Low) {
		f.add(what, nil, Use{chunk, argument})
	}
}

func (f *finder) checkCalls(chunk *compile.Chunk) {
	for _, call := range Calls(f.env, chunk) {
		use := Use{chunk, call.Argument}
		function, err := f.env.Modules.Function(f.env, call.Function)
		if err != nil {
			f.addIfLacking("the function "+call.Function, err, use)
			continue
		}
		if what := FunctionOnHost(f.env, function); what != "" {
			f.add(what, nil, use)
			continue
		}
		for _, what := range unsupported(function.Name, function.Signature, call.Keywords) {
			f.add(what, nil, use)
		}
	}
}
