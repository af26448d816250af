package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/inspect/graph"
)

func init() { commands = append(commands, newGraph) }

type graphFlags struct {
	projectFlags
	around, out string
	depth       uint
}

func newGraph() *cobra.Command {
	var f graphFlags
	command := &cobra.Command{
		Use:   "graph [SLS...]",
		Short: "Draw the requisites, grouped by SLS",
		Long: `Draw the requisites, grouped by SLS, with cycles in red. An arrow leads from the state that runs first.
No state is applied. Commands that templates call still run.`,
		Example: `  formula graph --pillar pillar.sls | dot -Tsvg >states.svg
  formula graph --pillar pillar.sls --around kubelet_service --depth 1 --out mermaid`,
		RunE: func(command *cobra.Command, sls []string) error { return f.graph(command.Context(), sls) },
	}
	f.addTo(command)
	flags := command.Flags()
	flags.StringVar(&f.around, "around", "",
		"draw only the `STATE` of this ID, name or glob, what it waits for and what waits for it")
	flags.UintVar(&f.depth, "depth", 0, "with --around, go at most `N` requisites away (default: all the way)")
	addOutFlag(command, &f.out, "dot", "the graph's format", "dot", "mermaid", "json")
	return command
}

func (f *graphFlags) graph(ctx context.Context, sls []string) error {
	if f.depth > 0 && f.around == "" {
		return errors.New("--depth needs --around STATE")
	}
	p, err := f.resolve(sls)
	if err != nil {
		return err
	}
	g, err := f.build(ctx, p)
	if err != nil {
		return errors.New(p.mask()(err.Error()))
	}
	if len(g.Cycles) > 0 {
		fmt.Fprintf(os.Stderr, "Cycles of requisites: %d. A run fails their states.\n", len(g.Cycles))
	}
	switch f.out {
	case "json":
		return console.PrintJSON(g)
	case "mermaid":
		return console.Write(os.Stdout, g.Mermaid())
	}
	return console.Write(os.Stdout, g.DOT())
}

func (f *graphFlags) build(ctx context.Context, p *project) (*graph.Graph, error) {
	p.Run.TraceOrigins = true
	plan, err := p.plan(ctx, "drawing")
	if err != nil {
		return nil, err
	}
	g := graph.New(plan.Chunks, plan.Env.Opts, p.mask(), plan.Tree.Position)
	if f.around == "" {
		return g, nil
	}
	return g, g.Around(f.around, int(f.depth))
}
