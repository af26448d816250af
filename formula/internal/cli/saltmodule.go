package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine/saltmodule"
	"formula/formula/internal/input/config"
)

func init() { commands = append(commands, newSaltModule) }

func newSaltModule() *cobra.Command {
	var withBinary, force bool
	command := &cobra.Command{
		Use:   "salt-module DIR",
		Short: "Write the modules through which Salt calls formula into a file root",
		Example: `  formula salt-module /srv/salt --binary
  salt '*' saltutil.sync_all
  salt '*' formula.highstate test=True`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			binary := ""
			if withBinary {
				if binary, err = os.Executable(); err != nil {
					return err
				}
			}
			written, err := saltmodule.Write(config.Absolute(args[0]), binary, force)
			for _, path := range written {
				err = errors.Join(err, console.Write(os.Stdout, path+"\n"))
			}
			return err
		},
	}
	command.Flags().BoolVar(&withBinary, "binary", false, "also copy this binary there, for minions that have none")
	command.Flags().BoolVar(&force, "force", false, "replace files of the same names that formula did not write")
	return command
}
