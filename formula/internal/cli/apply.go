package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine"
	"formula/formula/internal/present/report"
	"formula/formula/internal/result"
	"formula/jinja/value"
)

func init() { commands = append(commands, newHighstate, newApply) }

func newHighstate() *cobra.Command {
	return withApplyFlags(&cobra.Command{
		Use:   "highstate",
		Short: "Apply the top file, or the formula in this checkout",
		Example: `  formula highstate --pillar pillar.sls
  formula highstate --pillar base.sls --pillar site.sls --test
  formula highstate --file-root salt --pillar-root pillar --id web1
  formula highstate --pillar pillar.sls --host deploy@node1 --host deploy@node2 --sudo
  formula highstate --pillar pillar.sls --roster roster --target 'web*' --batch 1,25% --ask`,
	})
}

func newApply() *cobra.Command {
	return withApplyFlags(&cobra.Command{
		Use:     "apply SLS...",
		Short:   "Apply the named SLS files",
		Example: "  formula apply kubernetes.pool --pillar pillar.sls",
		Args:    cobra.MinimumNArgs(1),
	})
}

type applyFlags struct {
	projectFlags
	hostFlags
	rolloutFlags
	reviewFlags
	safeguardFlags
	console.ProfileFlags
	test, failOnChanges bool
	out                 string
}

func withApplyFlags(command *cobra.Command) *cobra.Command {
	var f applyFlags
	f.projectFlags.addTo(command)
	command.Flags().BoolVar(&f.test, "test", false, "change nothing, and report what would change")
	command.Flags().BoolVar(&f.failOnChanges, "fail-on-changes", false, "exit 3 if anything changed or would change")
	addOutFlag(command, &f.out, "", "print the results as one of Salt's outputters does")
	f.reviewFlags.addTo(command)
	f.safeguardFlags.addTo(command)
	f.AddProfileFlags(command.Flags())
	f.hostFlags.addTo(command)
	f.rolloutFlags.addTo(command)
	command.RunE = func(command *cobra.Command, sls []string) error {
		if command.Name() == "highstate" && len(sls) > 0 {
			if f.roster == "" || f.target != "" || len(sls) > 1 {
				return fmt.Errorf("highstate takes no SLS names; use: formula apply %s", strings.Join(sls, " "))
			}
			f.target, sls = sls[0], nil
		}
		return f.apply(command.Context(), sls)
	}
	return command
}

func (f *applyFlags) apply(ctx context.Context, sls []string) error {
	switch {
	case f.remote() && f.Profiling():
		return errors.New("--profile is not supported with --host or --roster: run it on the host")
	case !f.remote() && f.confirmWithin > 0:
		return errors.New("--confirm-within tests a new login, so it needs --host or --roster")
	case !f.remote() && f.rolloutFlags != rolloutFlags{}:
		return errors.New("--batch, --verify and the other flags of a rollout need --host or --roster")
	}
	if err := f.checkTerminal(); err != nil {
		return err
	}
	return f.reported(f.test, func() (done *result.Rollout, err error) {
		if f.remote() {
			return f.applyOnHosts(ctx, sls)
		}
		if f.ask && !f.test {
			if preview, err := f.previewHereAndAsk(ctx, sls); err != nil {
				return preview, err
			}
		}
		p, err := f.resolve(sls)
		if err != nil {
			return nil, err
		}
		err = f.Profiled(p.Run, func() error {
			done, err = f.applyHere(ctx, p)
			return err
		})
		return done, err
	})
}

// previewHereAndAsk returns an error unless the user agrees to what test mode predicts.
func (f *applyFlags) previewHereAndAsk(ctx context.Context, sls []string) (*result.Rollout, error) {
	p, err := f.resolve(sls)
	if err != nil {
		return nil, err
	}
	preview := applyFlags{test: true, reviewFlags: reviewFlags{changes: true}}
	done, err := preview.applyHere(ctx, p)
	if err != nil && !errors.Is(err, console.Exit(console.StateFailed)) {
		return done, err
	}
	return done, confirm(ctx, "Apply to this machine?")
}

func (f *applyFlags) applyHere(ctx context.Context, p *project) (*result.Rollout, error) {
	p.Opts.Set("test", f.test || p.Opts.Flag("test"))
	f.setSafeguards(p.Opts)
	live := report.NewLive(os.Stdout, console.Width(os.Stdout), console.UseColor(os.Stdout))
	defer live.Stop()
	if f.out == "" {
		live.OnlyChanges = f.changes
		live.Follow(p.Run)
		p.logTo(live.Board.Above(os.Stderr))
		p.Opts.Set(showNewFiles, p.Opts.Flag("test"))
	}
	session, err := engine.Open(ctx, p.Options)
	if err != nil {
		return nil, err
	}
	p.announce("applying")
	results, err := session.Apply(engine.Select(p.SLS))
	if err != nil {
		return nil, explainOutcome(session.Env, 0, err)
	}
	if err := explainOutcome(session.Env, len(results.States), nil); err != nil {
		return nil, err
	}
	returns := results.Returns(false)
	if f.out != "" {
		shown := results.Returns(f.changes || engine.IsTerse(session.Env))
		err = console.PrintAs(os.Stdout, f.out, value.NewDict("local", shown), session.Env.Opts)
	} else if len(results.States) > 0 {
		err = live.Finish(results)
	}
	here := result.NewHost(session.Env.Opts.Text("id"), returns, results.Test)
	return &result.Rollout{Hosts: []*result.Host{here}, Test: results.Test}, cmp.Or(err, f.verdict(report.Count(returns)))
}

func (f *applyFlags) verdict(totals report.Totals) error {
	switch {
	case totals.Failed > 0:
		return console.Exit(console.StateFailed)
	case f.failOnChanges && totals.Changed > 0:
		return console.Exit(console.Changed)
	}
	return nil
}
