package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"formula/formula/internal/release"
)

// commands make formula's subcommands. Each adds itself from its own file.
var commands []func() *cobra.Command

// NewRoot makes the tree of commands.
func NewRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "formula",
		Short: "Run SaltStack formulas unchanged, with no Salt and no Python",
		Long: `formula runs SaltStack formulas unchanged, with no Salt and no Python.

Exit status: 0 all is well; 1 nothing ran; 2 a state failed;
3 changes were made or are pending, under --fail-on-changes.`,
		Example: `  formula highstate --pillar pillar.sls --test   # what would change
  formula highstate --pillar pillar.sls          # change it
  formula call --local grains.get os             # salt-call's command line`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentPreRunE = refuseKeywords
	root.SetFlagErrorFunc(explainFlagError)
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	return root
}

func version() string {
	text := fmt.Sprintf("%s (speaks Salt %s)", release.Version, release.Salt)
	commit := release.Commit()
	if commit == "" {
		return text
	}
	return text + ", commit " + commit
}
