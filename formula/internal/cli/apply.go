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
	"formula/formula/internal/problem"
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
  formula highstate --pillar pillar.sls --roster roster --target 'web*'`,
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
	f.AddProfileFlags(command.Flags())
	f.hostFlags.addTo(command)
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
	p, err := f.resolve(sls)
	if err != nil {
		return err
	}
	p.Opts.Set("test", f.test || p.Opts.Flag("test"))
	switch {
	case f.remote() && f.Profiling():
		return errors.New("--profile is not supported with --host or --roster: run it on the host")
	case f.remote():
		return f.applyOnHosts(ctx, p)
	}
	return f.Profiled(p.Run, func() error { return f.applyHere(ctx, p) })
}

func (f *applyFlags) applyHere(ctx context.Context, p *project) error {
	live := report.NewLive(os.Stdout, console.Width(os.Stdout), console.UseColor(os.Stdout))
	if f.out == "" {
		p.Run.Listen(live.Hear)
	}
	session, err := engine.Open(ctx, p.Options)
	if err != nil {
		return err
	}
	p.announce("applying")
	results, err := session.Apply(engine.Select(p.SLS))
	if err != nil {
		return explainOutcome(session.Env, 0, err)
	}
	if err := explainOutcome(session.Env, len(results.States), nil); err != nil {
		return err
	}
	if f.out != "" {
		returns := results.Returns(engine.IsTerse(session.Env))
		err = console.PrintAs(os.Stdout, f.out, value.NewDict("local", returns), session.Env.Opts)
	} else if len(results.States) > 0 {
		err = live.Finish(results)
	}
	return cmp.Or(err, f.verdict(report.Count(results.Returns(false))))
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

// asResults turns what a state function returned on another host into its results, or into the error that kept anything from running.
func asResults(id string, returned any, err error) (*value.Dict, error) {
	results, isDict := returned.(*value.Dict)
	if err == nil && !isDict {
		err = errors.New(strings.Join(value.Strs(value.OneOrMany(returned)), "\n"))
	} else if results.Has(engine.NoStatesTag) {
		err = engine.NothingToRun(problem.NoMatch, id)
	}
	return results, err
}
