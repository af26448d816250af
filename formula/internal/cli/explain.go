package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/inspect/explain"
)

func init() { commands = append(commands, newExplain) }

func newExplain() *cobra.Command {
	var f surveyFlags
	command := &cobra.Command{
		Use:   "explain KEY|ID|PATH [SLS...]",
		Short: "Say where a pillar key, a state or a managed file comes from",
		Long: `For a pillar key: its value, each line that set it, and the templates that read it.
For a state's ID or a managed path: where it is declared and extended, why it is in the run,
its final arguments, and what it waits for and triggers.
No state is applied; commands that templates call still run.`,
		Example: `  formula explain web:port --pillar common.sls --pillar staging.sls
  formula explain /etc/kubernetes/kubelet.kubeconfig kubernetes.master --pillar pillar.sls`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return f.explain(command.Context(), args[0], args[1:])
		},
	}
	f.addTo(command, "text", "json")
	return command
}

func (f *surveyFlags) explain(ctx context.Context, name string, sls []string) error {
	if aboutHosts(&f.projectFlags, &f.hostFlags) {
		return f.explainHosts(ctx, name, sls)
	}
	p, err := f.resolve(sls)
	if p == nil {
		return err
	}
	noStates := err // a pillar needs none to be explained
	answer, err := f.answer(ctx, p, name, "")
	if err != nil {
		return errors.Join(err, noStates)
	}
	if f.out == "json" {
		return console.PrintJSON(answer)
	}
	return console.Write(os.Stdout, answer.Text())
}

// answer tells on stderr of what did not compile, with lead before each line.
func (f *surveyFlags) answer(ctx context.Context, p *project, name, lead string) (*explain.Answer, error) {
	s, mask, err := f.survey(ctx, p)
	if err != nil {
		return nil, err
	}
	for _, problem := range explain.Problems(s, mask) {
		fmt.Fprintln(os.Stderr, lead+"The answer may lack something:", problem)
	}
	return explain.Name(s, name, explain.Options{Mask: mask, ShowHidden: f.showSecrets})
}
