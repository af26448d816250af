package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"formula/formula/internal/present/output"
)

// choice is a flag that takes one of a few words, so that a wrong one is refused before anything runs.
type choice struct {
	chosen *string
	words  []string
}

func (c choice) String() string { return *c.chosen }
func (c choice) Type() string   { return "FORMAT" }

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose from %s", strings.Join(c.words, ", "))
	}
	*c.chosen = word
	return nil
}

// addOutFlag adds --out. With no formats given, it takes the names of Salt's outputters.
func addOutFlag(command *cobra.Command, out *string, fallback, usage string, formats ...string) {
	if len(formats) == 0 {
		formats = output.Names()
	}
	*out = fallback
	command.Flags().Var(choice{out, formats}, "out", usage+": "+strings.Join(formats, ", "))
	_ = command.RegisterFlagCompletionFunc("out", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}
