package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/jinja/value"
)

func init() { commands = append(commands, newRender) }

type renderFlags struct {
	projectFlags
	hostFlags
	console.ProfileFlags
	to, out string
}

func newRender() *cobra.Command {
	var f renderFlags
	command := &cobra.Command{
		Use:   "render [SLS...]",
		Short: "Print the compiled states, or write their files to a folder",
		Long: "Print the compiled states, or write their files to a folder. No state is applied.\n" +
			"Commands that templates call still run.",
		Example: `  formula render --pillar pillar.sls
  formula render kubernetes.master --pillar pillar.sls --to /tmp/preview
  formula render --roster roster --target web1`,
		RunE: func(command *cobra.Command, sls []string) error { return f.render(command.Context(), sls) },
	}
	f.projectFlags.addTo(command)
	command.Flags().StringVar(&f.to, "to", "", "write every file that the states manage below `DIR`, and list them")
	_ = command.MarkFlagDirname("to")
	addOutFlag(command, &f.out, "", "print the states as one of Salt's outputters does")
	f.AddProfileFlags(command.Flags())
	f.hostFlags.addTo(command)
	return command
}

func (f *renderFlags) render(ctx context.Context, sls []string) error {
	if aboutHosts(&f.projectFlags, &f.hostFlags) {
		return f.renderHosts(ctx, sls)
	}
	p, err := f.resolve(sls)
	if err != nil {
		return err
	}
	return f.Profiled(p.Run, func() error { return f.renderProject(ctx, p) })
}

func (f *renderFlags) renderProject(ctx context.Context, p *project) error {
	plan, err := p.plan(ctx, "rendering")
	if err != nil {
		return err
	}
	switch {
	case f.to != "":
		return writeRendered(plan, f.to)
	case f.out != "":
		return console.PrintAs(os.Stdout, f.out, value.NewDict("local", plan.Shown()), plan.Env.Opts)
	}
	text, err := plan.Text()
	if err != nil {
		return err
	}
	return console.Write(os.Stdout, text)
}
