package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/present/report"
	"formula/formula/internal/remote/orchestrate"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
)

func init() { commands = append(commands, newOrchestrate) }

// orchestrateFlags are those of apply that make sense when the steps pick the hosts.
type orchestrateFlags struct{ applyFlags }

func newOrchestrate() *cobra.Command {
	var f orchestrateFlags
	command := &cobra.Command{
		Use:   "orchestrate SLS...",
		Short: "Run an orchestration against the hosts of a roster",
		Long: `Run an orchestration that was written for a Salt master against the hosts of a roster.
The pillar of --pillar is the orchestration's own, and reaches a host only if a step passes it on.`,
		Example: "  formula orchestrate orch.upgrade --roster roster --pillar release.sls --test",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(command *cobra.Command, sls []string) error { return f.orchestrate(command.Context(), sls) },
	}
	f.projectFlags.addTo(command)
	command.Flags().BoolVar(&f.test, "test", false, "change nothing, and report what would change")
	command.Flags().BoolVar(&f.failOnChanges, "fail-on-changes", false, "exit 3 if anything changed or would change")
	addOutFlag(command, &f.out, "", "print the results as one of Salt's outputters does")
	f.reviewFlags.addTo(command)
	f.addLoginTo(command)
	return command
}

func (f *orchestrateFlags) orchestrate(ctx context.Context, sls []string) error {
	if err := f.checkTerminal(); err != nil {
		return err
	}
	return f.reported(f.test, func() (*result.Rollout, error) {
		p, err := f.resolveAsController(sls, true)
		if err != nil {
			return nil, err
		}
		p.Opts.Set("test", f.test || p.Opts.Flag("test"))
		board := report.NewBoard(os.Stdout, console.Width(os.Stdout))
		p.logTo(board.Above(os.Stderr))
		controller, _, err := f.open(ctx, p, true)
		if err != nil {
			return nil, err
		}
		defer controller.Close()
		controller.PillarFiles = nil
		controller.ExtraPillar = nil
		run := func(test bool, out string) (*result.Rollout, error) {
			o := &orchestrate.Orchestrator{Fleet: controller, Settings: value.NewDict(showNewFiles, test && out == "")}
			return f.runSteps(ctx, p, o, board, test, out)
		}
		if f.ask && !f.test {
			preview, err := run(true, "")
			if preview == nil {
				return nil, err
			}
			if err := confirm(ctx, "Run these steps?"); err != nil {
				return preview, err
			}
		}
		return run(f.test, f.out)
	})
}

// runSteps returns what became of the hosts, unless the orchestration did not compile.
func (f *orchestrateFlags) runSteps(
	ctx context.Context, p *project, o *orchestrate.Orchestrator, board *report.Board, test bool, out string,
) (*result.Rollout, error) {
	color := console.UseColor(os.Stdout)
	live := report.NewLiveOn(board, os.Stdout, color)
	defer live.Stop()
	options := p.Options
	options.Run = &states.Run{TraceOrigins: true}
	if out == "" {
		live.OnlyChanges = f.changes
		live.Follow(options.Run)
		o.Watch = board.Follow
	}
	env, err := o.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	steps, err := o.Run(env, &orchestrate.Request{Mods: p.SLS, Test: &test})
	if err != nil {
		return nil, err
	}
	hosts := o.Hosts(steps.Test)
	if ctx.Err() != nil {
		hosts.Stopped = fmt.Sprintf("The orchestration was %v.", context.Cause(ctx))
	}
	if out == "" {
		err = cmp.Or(live.Finish(steps), console.Write(os.Stdout, report.Attention(hosts, color)))
	} else {
		err = console.PrintAs(os.Stdout, out, value.NewDict(env.Opts.Text("id"), steps.Returns(f.changes)), env.Opts)
		fmt.Fprint(os.Stderr, report.Attention(hosts, false))
	}
	totals := report.Count(steps.Returns(false))
	if !steps.Failed { // an onfail step may have made up for it
		totals.Failed = 0
	}
	return hosts, cmp.Or(err, f.verdict(totals))
}
