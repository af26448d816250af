package cli

import (
	"context"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/salt"
)

func init() {
	addSaltProgram("salt-call", "call [FLAGS] FUNCTION [ARGUMENT...]", salt.Call)
	addSaltProgram("salt-ssh", "ssh [FLAGS] TARGET FUNCTION [ARGUMENT...]", salt.SSH)
	addSaltProgram("salt-run", "run [FLAGS] RUNNER [ARGUMENT...]", salt.Run)
}

// addSaltProgram makes one of Salt's programs both a name that the binary answers to, and a subcommand.
func addSaltProgram(name, usage string, run func(ctx context.Context, args []string) error) {
	standIns[name] = run
	commands = append(commands, func() *cobra.Command {
		return &cobra.Command{
			Use:                usage,
			Short:              "Take " + name + "'s command line",
			DisableFlagParsing: true,
			RunE:               func(command *cobra.Command, args []string) error { return run(command.Context(), args) },
		}
	})
}
