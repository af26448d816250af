package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/present/visible"
	"formula/formula/internal/remote/fleet"
	"formula/formula/internal/remote/rollout"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/result"
)

func init() { commands = append(commands, newGrains) }

type grainsFlags struct {
	projectFlags
	hostFlags
	to string
}

func newGrains() *cobra.Command {
	var f grainsFlags
	command := &cobra.Command{
		Use:   "grains",
		Short: "Save each host's grains, so that check and diff can cover it with no login",
		Example: `  formula grains --roster roster --to hosts
  formula check --grains hosts`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return f.save(command.Context()) },
	}
	command.Flags().StringVar(&f.to, "to", "", "write an ID.yaml for each host in this `DIR`")
	_ = command.MarkFlagDirname("to") // fails only for a flag that is not there
	f.hostFlags.addTo(command)
	f.projectFlags.addTo(command)
	return command
}

// save keeps the old file of a host that cannot be reached.
func (f *grainsFlags) save(ctx context.Context) error {
	if f.to == "" || !f.remote() {
		return errors.New("grains needs --to DIR, and --roster or --host; " +
			"for this machine's, use: formula call --local grains.items")
	}
	f.defaultToAll()
	p, err := f.resolveAsController(nil, false)
	if err != nil {
		return err
	}
	controller, selection, err := f.connect(ctx, p)
	if err != nil {
		return err
	}
	defer controller.Close()
	if err := os.MkdirAll(f.to, 0o777); err != nil {
		return err
	}
	type saved struct {
		path string
		err  error
	}
	failed := &result.Rollout{}
	for i, one := range fleet.All(controller.MaxProcs, selection.Hosts, func(host *roster.Host) (one saved) {
		one.err = selection.Unasked[host]
		if one.err == nil {
			one.path, one.err = controller.SaveGrains(ctx, host, f.to)
		}
		return one
	}) {
		if one.err != nil {
			failed.Hosts = append(failed.Hosts, rollout.NotStarted(selection.Hosts[i], one.err))
		} else {
			err = cmp.Or(err, console.Write(os.Stdout, visible.Line(one.path)+"\n"))
		}
	}
	return cmp.Or(err, reportFailedHosts(failed))
}
