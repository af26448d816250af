package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine"
	"formula/formula/internal/inspect/diff"
	"formula/formula/internal/inspect/revision"
	"formula/formula/internal/present/secrets"
	"formula/jinja/value"
	"formula/states/host"
)

func init() { commands = append(commands, newDiff) }

type diffFlags struct {
	projectFlags
	toPillar    []string
	from, out   string
	showSecrets bool
}

func newDiff() *cobra.Command {
	var f diffFlags
	command := &cobra.Command{
		Use:   "diff [SLS...]",
		Short: "Show what a change to pillar or states would do",
		Long: `Show what a change to pillar or states would do: states added, removed and changed,
and a diff of each rendered file. No state is applied. Commands that templates call still run.

Exit status: 0 nothing differs; 3 something does; 1 a side does not compile.`,
		Example: `  formula diff --pillar now.sls --to-pillar next.sls
  formula diff --pillar pillar.sls --from origin/main --out markdown`,
		RunE: func(command *cobra.Command, sls []string) error { return f.diff(command.Context(), sls) },
	}
	f.addTo(command)
	flags := command.Flags()
	flags.StringArrayVar(&f.toPillar, "to-pillar", nil,
		"pillar `FILE` of the new side, in place of every --pillar; repeatable")
	flags.StringVar(&f.from, "from", "", "take the old side from this git `REVISION`")
	flags.BoolVar(&f.showSecrets, "show-secrets", false, "show decrypted values, and files with show_changes: False")
	addOutFlag(command, &f.out, "text", "the report's format", "text", "json", "markdown")
	return command
}

func (f *diffFlags) diff(ctx context.Context, sls []string) error {
	if f.from == "" && len(f.toPillar) == 0 {
		return errors.New("nothing to compare with: give --to-pillar FILE or --from REVISION")
	}
	old, err := f.resolve(sls)
	if err != nil {
		return err
	}
	new, err := f.resolve(sls)
	if err != nil {
		return err
	}
	if len(f.toPillar) > 0 {
		new.PillarFiles = f.toPillar
	}
	new.announce("comparing")
	before, oldErr := f.captureOld(ctx, old)
	after, newErr := capture(ctx, new, secrets.Unmasked)

	secrecy := diff.Secrecy{Mask: secrets.Masker(old.Run, new.Run)}
	if f.showSecrets {
		secrecy = diff.Secrecy{Mask: secrets.Unmasked, ShowHidden: true}
	}
	if newErr != nil {
		return errors.New(secrecy.Mask("the new side: " + newErr.Error()))
	} else if oldErr != nil {
		return errors.New(secrecy.Mask("the old side: " + oldErr.Error()))
	}
	if len(before)+len(after) == 0 {
		new.Log.Warn("Neither side has a state. Check that the pillar turns the formula on.")
	}
	return f.print(diff.Compare(before, after, secrecy))
}

func capture(ctx context.Context, p *project, relocate func(string) string) (diff.Side, error) {
	p.Run.TraceOrigins = true
	session, err := engine.Open(ctx, p.Options)
	if err != nil {
		return nil, err
	}
	plan, err := session.Plan(engine.Select(p.SLS))
	if err != nil {
		return nil, explainOutcome(session.Env, 0, err)
	}
	return diff.Capture(plan, relocate), context.Cause(ctx)
}

func (f *diffFlags) captureOld(ctx context.Context, p *project) (side diff.Side, err error) {
	if f.from == "" {
		return capture(ctx, p, secrets.Unmasked)
	}
	inputs := slices.Concat(f.pillarFiles, f.grainFiles)
	mapFolders(p.Opts, func(folder string) string {
		inputs = append(inputs, folder)
		return folder
	})
	copied, err := revision.Export(ctx, host.New(os.Environ()), f.from, inputs)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, copied.Remove()) }()

	mapFolders(p.Opts, copied.Path)
	flags := f.projectFlags
	p.PillarFiles, flags.grainFiles = f.filesIn(copied, f.pillarFiles), f.filesIn(copied, f.grainFiles)
	relocate := copied.Relocator()
	if p.ExtraGrains, err = flags.extraGrains(); err == nil {
		side, err = capture(ctx, p, relocate)
	}
	if err != nil {
		return nil, fmt.Errorf("at %s: %s", f.from, relocate(err.Error()))
	}
	return side, nil
}

// mapFolders rewrites the absolute paths in the settings that say where states and pillar are.
func mapFolders(opts *value.Dict, rewrite func(string) string) {
	for _, key := range []string{"file_roots", "pillar_roots", "ext_pillar", "master_tops", "reclass"} {
		if setting, ok := opts.LookupText(key); ok {
			opts.Set(key, secrets.Value(setting, func(text string) string {
				if filepath.IsAbs(text) {
					return rewrite(text)
				}
				return text
			}))
		}
	}
}

// filesIn keeps the working tree's file where the revision has none, as for a pillar written just to try a change.
func (f *diffFlags) filesIn(copied *revision.Copy, files []string) []string {
	files = slices.Clone(files)
	for i, file := range files {
		if _, err := os.Stat(copied.Path(file)); err == nil {
			files[i] = copied.Path(file)
		} else {
			fmt.Fprintf(os.Stderr, "%s is not in %s: both sides read the working tree's.\n", file, f.from)
		}
	}
	return files
}

func (f *diffFlags) print(report *diff.Report) error {
	var err error
	switch f.out {
	case "json":
		err = console.PrintJSON(report)
	case "markdown":
		err = console.Write(os.Stdout, report.Markdown())
	default:
		err = console.Write(os.Stdout, report.Text(console.UseColor(os.Stdout)))
	}
	if err == nil && report.Differs() {
		return console.Exit(console.Changed)
	}
	return err
}
