package cli

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine"
	"formula/formula/internal/engine/compile"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() { commands = append(commands, newRender) }

type renderFlags struct {
	projectFlags
	console.ProfileFlags
	to, out string
}

func newRender() *cobra.Command {
	var f renderFlags
	command := &cobra.Command{
		Use:   "render [SLS...]",
		Short: "Print the compiled states, or write their files to a folder",
		Long:  "Print the compiled states, or write their files to a folder. No state is applied.\nCommands that templates call still run.",
		Example: `  formula render --pillar pillar.sls
  formula render kubernetes.master --pillar pillar.sls --to /tmp/preview`,
		RunE: func(command *cobra.Command, sls []string) error { return f.render(command.Context(), sls) },
	}
	f.addTo(command)
	command.Flags().StringVar(&f.to, "to", "", "write every file that the states manage below `DIR`, and list them")
	_ = command.MarkFlagDirname("to")
	addOutFlag(command, &f.out, "", "print the states as one of Salt's outputters does")
	f.AddProfileFlags(command.Flags())
	return command
}

func (f *renderFlags) render(ctx context.Context, sls []string) error {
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
		return writeRendered(plan.Env, f.to, plan.Tree, plan.Files())
	case f.out != "":
		return console.PrintAs(os.Stdout, f.out, value.NewDict("local", plan.LowData()), plan.Env.Opts)
	}
	text, err := plan.Text()
	if err != nil {
		return err
	}
	return console.Write(os.Stdout, text)
}

// writeRendered writes all that it can. A file that cannot be made fails its state alone, as in a run.
func writeRendered(env *states.Env, dir string, tree *compile.Tree, all []engine.Rendered) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var verdict error
	for _, rendered := range all {
		err := rendered.Err
		for i := 0; err == nil && i < len(rendered.Files); i++ {
			err = writeBelow(env.Writer(), root, rendered.Files[i])
		}
		if err != nil {
			verdict = console.Exit(console.StateFailed)
			fmt.Fprintf(os.Stderr, "%s: %s %s: %v\n", tree.Position(rendered.Chunk.ID), rendered.Chunk.State(), rendered.Chunk.Name, err)
		}
	}
	return verdict
}

func writeBelow(writer host.Writer, root *os.Root, file states.Output) error {
	name := filepath.Clean("/" + file.Path)[1:]
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil { // refuses a link that leads out of the folder
		return err
	}
	attributes := host.Attributes{ReplaceLink: true, CutHardLinks: true}
	if mode := file.Mode.Perm(); mode != 0 {
		attributes.Mode = &mode
	}
	path := filepath.Join(root.Name(), name)
	if err := writer.WriteFile(path, bytes.NewReader(file.Content), attributes); err != nil {
		return err
	}
	return console.Write(os.Stdout, path+"\n")
}
