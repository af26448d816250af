package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/present/report"
	"formula/formula/internal/result"
	"formula/jinja/value"
)

func init() { commands = append(commands, newUndo) }

func newUndo() *cobra.Command {
	var f pastFlags
	var test, force bool
	command := &cobra.Command{
		Use:   "undo [RUN]",
		Short: "Take back the last run, or the one named",
		Example: `  formula undo --test
  formula undo
  formula undo 20260314-091500-k3x7 --roster roster --target 'web*'`,
		Args: cobra.MaximumNArgs(1),
	}
	command.Flags().BoolVar(&test, "test", false, "change nothing, and report what would be taken back")
	command.Flags().BoolVar(&force, "force", false, "go on though something has changed since the run")
	f.addTo(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if slices.Contains(args, "") {
			return errors.New("the ID of the run is empty")
		}
		return f.withHosts(command.Context(), func(ctx context.Context, hosts *pastHosts) error {
			return undoRun(ctx, hosts, cmp.Or(args...), test, force)
		})
	}
	return command
}

func undoRun(ctx context.Context, hosts *pastHosts, given string, test, force bool) error {
	id, having, err := hosts.find(ctx, given)
	if err != nil {
		return err
	}
	var undone []answer[result.Undo]
	if len(having) > 1 && !test && !force {
		undone = objections(ctx, having, id)
	}
	if len(undone) > 0 {
		defer fmt.Fprintln(os.Stderr, "Nothing was undone on any host. Give --force, or leave those hosts out.")
	} else {
		undone = askEach(having, func(host pastHost) (result.Undo, error) { return host.undo(ctx, id, test, force) })
	}
	err = printEach(hosts, undone, report.Undo)
	for _, answer := range undone {
		if answer.value.Refused {
			return cmp.Or[error](err, console.Exit(console.NothingRan))
		}
		if len(answer.value.Failed) > 0 {
			err = cmp.Or[error](err, console.Exit(console.StateFailed))
		}
	}
	return err
}

// objections are the answers of the hosts that would refuse. They are heard first, so that no fleet is half undone.
func objections(ctx context.Context, hosts []pastHost, id string) []answer[result.Undo] {
	previews := askEach(hosts, func(host pastHost) (result.Undo, error) { return host.undo(ctx, id, true, false) })
	return slices.DeleteFunc(previews, func(preview answer[result.Undo]) bool { return !preview.value.Refused })
}

// undo takes back the host's runs of one ID, newest first.
func (h pastHost) undo(ctx context.Context, id string, test, force bool) (whole result.Undo, err error) {
	for _, run := range slices.Backward(h.runsOf(id)) {
		var part result.Undo
		if err := h.call(ctx, &part, "history.undo", "run", run, "test", test, "force", force); err != nil {
			return whole, err
		}
		whole.Add(part)
		if part.Refused {
			break
		}
		// A preview leaves this run's changes in place, and the run before it must not take them for somebody's edits.
		force = force || test
	}
	return whole, nil
}

// safeguardFlags make highstate and apply take a bad run back by themselves.
type safeguardFlags struct {
	undoOnFailure bool
	confirmWithin seconds
}

func (f *safeguardFlags) addTo(command *cobra.Command) {
	command.Flags().BoolVar(&f.undoOnFailure, "undo-on-failure", false, "take the run back at once if it fails")
	command.Flags().Var(&f.confirmWithin, "confirm-within",
		"have each host undo the run unless a new login to it succeeds within this time")
}

func (f *safeguardFlags) setSafeguards(opts *value.Dict) {
	if f.undoOnFailure {
		opts.Set("undo_on_failure", true)
	}
}
