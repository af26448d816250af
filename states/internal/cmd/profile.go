package cmd

import (
	"path/filepath"
	"slices"
	"strings"

	"formula/states"
	"formula/states/host"
)

type profiledCommand string

// profile announces that a template starts a command, and whether cache_commands would have spared it.
func (o *Options) profile(env *states.Env, c host.Command) (done func()) {
	repeated := !c.Background
	_, _ = states.Fact(env.Run, profiledCommand(o.identity(c)), func() (bool, error) {
		repeated = false
		return true, nil
	})
	work := states.Work{Kind: states.CommandWork, Name: o.program(env, c.Argv), Repeated: repeated}
	_, done = env.Run.Begin(env.Context, work)
	return done
}

// program names a command without its text, which may hold secrets: a word is shown only if it is an installed program.
// For a shell's line, that is its first word after any assignments, or else the shell.
func (o *Options) program(env *states.Env, argv []string) string {
	candidates := argv[:min(len(argv), 1)]
	if o.usesShell(env) && len(argv) > 2 {
		words, _ := host.Split(argv[2]) // a line that does not split goes by its shell
		if i := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") }); i >= 0 {
			candidates = []string{strings.TrimLeft(words[i], "("), argv[0]}
		}
	}
	for _, word := range candidates {
		if env.Host.Which(word) != "" {
			return filepath.Base(word)
		}
	}
	return "(not found)"
}
