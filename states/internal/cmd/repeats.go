package cmd

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"formula/states"
	"formula/states/host"
)

// history holds, by identity, how each command of a template ended since the host last changed.
type history struct{ sync.Map }

type historyKey struct{}

// historyOr returns the run's history. If a change to the host has wiped that, the one given takes its place.
func historyOr(env *states.Env, replacement *history) *history {
	known, _ := states.Fact(env.Run, historyKey{}, func() (*history, error) { return replacement, nil })
	return known
}

// launch runs a command, unless cache_commands lets a template reuse the result of an identical one.
//
// Any command may change the host, so the writer forgets all facts after it. The history is put back, since
// cache_commands is the user's word that templates and guards only ask.
func (o *Options) launch(env *states.Env, run host.Runner, c host.Command) (host.Exit, error) {
	caching := env.Opts.Flag("cache_commands")
	// The calls of a module.run state are there to change things.
	if !caching && !env.Run.Timed || env.Caller != states.FromTemplate && env.Chunk.Text("state") == "module" {
		return run(env.Context, c)
	}
	past := historyOr(env, new(history))
	defer historyOr(env, past)
	if env.Caller != states.FromTemplate {
		return run(env.Context, c)
	}
	identity := o.identity(c)
	earlier, repeated := past.Load(identity)
	if repeated && caching {
		return earlier.(host.Exit), nil
	}
	if env.Run.Timed {
		work := states.Work{Kind: states.CommandWork, Name: o.program(env, c.Argv), Repeated: repeated}
		_, done := env.Run.Begin(env.Context, work)
		defer done()
	}
	exit, err := run(env.Context, c)
	if err == nil && !c.Background {
		past.Store(identity, exit)
	}
	return exit, err
}

// identity is equal for commands that would do the same.
func (o *Options) identity(c host.Command) string {
	texts := []string{c.Dir, c.RunAs, c.Group, o.Umask, o.input()}
	return fmt.Sprintf("%q %q %q %v %v %v %v", c.Argv, c.Env, texts, c.CleanEnv, c.MergeErr, c.Background, c.Timeout)
}

// program names a command without its text, which may hold secrets: a word is shown only if it is an installed program.
// For a shell's line, that is its first word after any assignments, or else the shell.
func (o *Options) program(env *states.Env, argv []string) string {
	candidates := argv[:min(len(argv), 1)]
	if o.usesShell(env) && len(argv) > 2 {
		words, _ := host.Split(argv[2]) // a line that does not split goes by its shell
		first := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
		if first >= 0 {
			candidates = []string{strings.TrimLeft(words[first], "("), argv[0]}
		}
	}
	for _, word := range candidates {
		if env.Host.Which(word) != "" {
			return filepath.Base(word)
		}
	}
	return "(not found)"
}
