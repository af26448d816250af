package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/remote/rpc"
	"formula/formula/internal/remote/ssh"
)

func init() { commands = append(commands, newRPC) }

func newRPC() *cobra.Command {
	var dir string
	var printHash bool
	command := &cobra.Command{
		Use:   "rpc",
		Short: "Serve one run to another program, in msgpack over stdin and stdout",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if printHash {
				hash, err := ssh.OwnHash()
				return errors.Join(err, console.Write(os.Stdout, hash+"\n"))
			}
			if dir != "" {
				if err := errors.Join(os.Chdir(dir), os.Setenv("PWD", dir)); err != nil {
					return err
				}
			}
			return rpc.Serve(command.Context(), os.Stdin, os.Stdout)
		},
	}
	command.Flags().StringVar(&dir, "dir", "", "work in `DIR`")
	command.Flags().BoolVar(&printHash, "print-hash", false, "print this binary's SHA-256, and serve nothing")
	return command
}
