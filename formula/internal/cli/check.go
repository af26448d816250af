package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine/manifest"
	"formula/formula/internal/inspect"
	"formula/formula/internal/inspect/check"
)

func init() { commands = append(commands, newCheck) }

// surveyFlags are those of a command that reports on a whole tree.
type surveyFlags struct {
	projectFlags
	hostFlags
	out string
}

func (f *surveyFlags) addTo(command *cobra.Command, formats ...string) {
	f.projectFlags.addTo(command)
	addOutFlag(command, &f.out, formats[0], "the report's format", formats...)
	f.hostFlags.addTo(command)
}

// survey also returns the function that hides the run's secrets.
func (f *surveyFlags) survey(ctx context.Context, p *project) (*inspect.Survey, func(string) string, error) {
	s, err := inspect.Take(ctx, p.Options, p.SLS)
	return s, p.mask(), err
}

type checkFlags struct {
	surveyFlags
	ignore    []string
	kube      manifest.Options
	manifests *manifest.Checker // made from kube, once for all hosts
}

func newCheck() *cobra.Command {
	var f checkFlags
	command := &cobra.Command{
		Use:   "check [SLS...]",
		Short: "Report the mistakes in states, templates and pillar",
		Long: "Report the mistakes in states, templates and pillar. " +
			"No state is applied; commands that templates call still run.\n" +
			"Exit status: 1 if there is an error, 0 on warnings alone.\n\n" +
			"A comment '# formula: ignore RULE' silences a rule on its line, on the next, " +
			"or at an ID for that state.\n" +
			"'# formula: ignore-file RULE' silences it in the file.\n\nRules:" + ruleTable(),
		Example: `  formula check --pillar pillar.sls
  formula check kubernetes.master --pillar pillar.sls --ignore unguarded-command --out github
  formula check --grains hosts
  formula check --pillar pillar.sls --kube-version 1.34`,
		RunE: func(command *cobra.Command, sls []string) error { return f.check(command.Context(), sls) },
	}
	f.addTo(command, check.Formats...)
	command.Flags().StringSliceVar(&f.ignore, "ignore", nil,
		"silence a `RULE`, or with RULE:GLOB only in those files; repeatable")
	_ = command.RegisterFlagCompletionFunc("ignore",
		cobra.FixedCompletions(check.RuleNames(), cobra.ShellCompDirectiveNoFileComp))
	addKubeFlags(command, &f.kube)
	return command
}

func ruleTable() string {
	var table strings.Builder
	for _, rule := range check.Rules() {
		fmt.Fprintf(&table, "\n  %-20s %-8s %s", rule.Name, rule.Severity, rule.Summary)
	}
	return table.String()
}

func (f *checkFlags) check(ctx context.Context, sls []string) (err error) {
	f.manifests, err = manifest.New(ctx, f.kube)
	if err != nil {
		return err
	}
	if aboutHosts(&f.projectFlags, &f.hostFlags) {
		return f.checkHosts(ctx, sls)
	}
	p, err := f.resolve(sls)
	if err != nil {
		return err
	}
	p.announce("checking")
	s, findings, err := f.findings(ctx, p)
	if err != nil {
		return err
	}
	if err := f.print(findings, counted(len(s.Chunks), "state")); err != nil {
		return err
	}
	return explainOutcome(s.Env, len(s.Chunks), nil)
}

func (f *checkFlags) findings(ctx context.Context, p *project) (*inspect.Survey, []check.Finding, error) {
	s, mask, err := f.survey(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	options := check.Options{Ignore: f.ignore, Mask: mask, ShowHidden: f.showSecrets, Manifests: f.manifests}
	findings, err := check.Run(s, options)
	return s, findings, err
}

// print returns the exit status of a check with errors. Checked says what was looked at.
func (f *checkFlags) print(findings []check.Finding, checked string) error {
	text, err := check.Format(f.out, findings)
	if err == nil {
		err = console.Write(os.Stdout, text)
	}
	if err != nil {
		return err
	}
	errors, warnings := check.Count(findings, check.Error), check.Count(findings, check.Warning)
	fmt.Fprintf(os.Stderr, "Checked %s: %s, %s.\n", checked, counted(errors, "error"), counted(warnings, "warning"))
	if errors > 0 {
		return console.Exit(console.NothingRan)
	}
	return nil
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}
