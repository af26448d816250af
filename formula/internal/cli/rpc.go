package cli

import (
	"os"

	"github.com/spf13/cobra"

	"formula/formula/internal/rpc"
)

func init() { commands = append(commands, newRPC) }

func newRPC() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:   "rpc",
		Short: "Serve one run to another program, in msgpack over stdin and stdout",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if dir != "" {
				if err := os.Chdir(dir); err != nil {
					return err
				}
			}
			return rpc.Serve(command.Context(), os.Stdin, os.Stdout)
		},
	}
	command.Flags().StringVar(&dir, "dir", "", "work in `DIR`")
	return command
}
