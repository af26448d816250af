package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/present/report"
	"formula/formula/internal/result"
)

func init() { commands = append(commands, newHistory) }

func newHistory() *cobra.Command {
	var f pastFlags
	var forget string
	command := &cobra.Command{
		Use:   "history [RUN]",
		Short: "List the runs that changed a host, or show one with its diffs",
		Example: `  formula history
  formula history 20260314-091500-k3x7
  formula history --roster roster --out json
  formula history --forget 20260314-091500-k3x7`,
		Args: cobra.MaximumNArgs(1),
	}
	command.Flags().StringVar(&forget, "forget", "", "remove the record of this `RUN`, with the content that it keeps")
	f.addTo(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		forgets := command.Flags().Changed("forget")
		if forgets && (forget == "" || len(args) > 0) {
			return errors.New("--forget takes the ID of one run")
		}
		f.defaultToAll()
		return f.withHosts(command.Context(), func(ctx context.Context, hosts *pastHosts) error {
			switch {
			case forgets:
				return forgetRun(ctx, hosts, forget)
			case len(args) > 0:
				return showRun(ctx, hosts, args[0])
			}
			return listRuns(ctx, hosts)
		})
	}
	return command
}

func listRuns(ctx context.Context, hosts *pastHosts) error {
	return printEach(hosts, hosts.lists(ctx), report.PastRuns)
}

func showRun(ctx context.Context, hosts *pastHosts, given string) error {
	id, having, err := hosts.find(ctx, given)
	if err != nil {
		return err
	}
	color := console.UseColor(os.Stdout)
	shown := askEach(having, func(host pastHost) (run result.PastRun, err error) {
		err = host.call(ctx, &run, "history.show", "run", host.runsOf(id)[0])
		return run, err
	})
	return printEach(hosts, shown, func(run result.PastRun) string { return report.PastRun(run, color) })
}

func forgetRun(ctx context.Context, hosts *pastHosts, given string) error {
	id, having, err := hosts.find(ctx, given)
	if err != nil {
		return err
	}
	forgotten := askEach(having, func(host pastHost) (string, error) {
		for _, run := range host.runsOf(id) {
			if err := host.call(ctx, new(string), "history.forget", "run", run); err != nil {
				return "", err
			}
		}
		return id, nil
	})
	return printEach(hosts, forgotten, func(id string) string { return "Forgot " + id + ".\n" })
}
