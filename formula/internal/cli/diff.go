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
	hostFlags
	toPillar  []string
	from, out string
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
  formula diff --pillar pillar.sls --from origin/main --out markdown
  formula diff --grains hosts --from origin/main`,
		RunE: func(command *cobra.Command, sls []string) error { return f.diff(command.Context(), sls) },
	}
	f.projectFlags.addTo(command)
	flags := command.Flags()
	flags.StringArrayVar(&f.toPillar, "to-pillar", nil,
		"pillar `FILE` of the new side, in place of every --pillar; repeatable")
	flags.StringVar(&f.from, "from", "", "take the old side from this git `REVISION`")
	addOutFlag(command, &f.out, "text", "the report's format", "text", "json", "markdown")
	f.hostFlags.addTo(command)
	return command
}

func (f *diffFlags) diff(ctx context.Context, sls []string) error {
	if f.from == "" && len(f.toPillar) == 0 {
		return errors.New("nothing to compare with: give --to-pillar FILE or --from REVISION")
	}
	if aboutHosts(&f.projectFlags, &f.hostFlags) {
		return f.diffHosts(ctx, sls)
	}
	sides, err := f.sides(ctx, sls)
	if err != nil {
		return err
	}
	sides.new.announce("comparing")
	report, err := f.compare(ctx, sides)
	if err := cmp.Or(err, sides.remove()); err != nil {
		return err
	}
	return f.print(report)
}

// sides are the two projects that a diff compares.
type sides struct {
	old, new *project
	// copied is the old side's tree under --from, and otherwise nil.
	copied *revision.Copy
}

// sides resolves both. Call remove on the result.
func (f *diffFlags) sides(ctx context.Context, sls []string) (*sides, error) {
	old, err := f.resolve(sls)
	if err != nil {
		return nil, err
	}
	new, err := f.resolve(sls)
	if err != nil {
		return nil, err
	}
	if len(f.toPillar) > 0 {
		new.PillarFiles = f.toPillar
	}
	s := &sides{old: old, new: new}
	if f.from == "" {
		return s, nil
	}
	inputs := slices.Concat(f.pillarFiles, f.grainFiles)
	mapFolders(old.Opts, func(folder string) string {
		inputs = append(inputs, folder)
		return folder
	})
	s.copied, err = revision.Export(ctx, host.New(os.Environ()), f.from, inputs)
	if err != nil {
		return nil, fmt.Errorf("the old side: %w", err)
	}
	mapFolders(old.Opts, s.copied.Path)
	old.PillarFiles = f.filesIn(s.copied, f.pillarFiles)
	flags := f.projectFlags
	flags.grainFiles = f.filesIn(s.copied, f.grainFiles)
	old.ExtraGrains, err = flags.extraGrains()
	if err != nil {
		return nil, errors.Join(errors.New(f.oldFault(s, err)), s.remove())
	}
	return s, nil
}

func (s *sides) remove() error {
	if s.copied == nil {
		return nil
	}
	return s.copied.Remove()
}

// relocator turns the old side's paths into those that they stand for.
func (s *sides) relocator() func(string) string {
	if s.copied == nil {
		return secrets.Unmasked
	}
	return s.copied.Relocator()
}

func (f *diffFlags) oldFault(s *sides, err error) string {
	if s.copied == nil {
		return "the old side: " + err.Error()
	}
	return fmt.Sprintf("the old side: at %s: %s", f.from, s.relocator()(err.Error()))
}

func (f *diffFlags) compare(ctx context.Context, s *sides) (*diff.Report, error) {
	before, oldErr := capture(ctx, s.old, s.relocator())
	after, newErr := capture(ctx, s.new, secrets.Unmasked)

	secrecy := diff.Secrecy{Mask: secrets.Masker(s.old.Run, s.new.Run)}
	if f.showSecrets {
		secrecy = diff.Secrecy{Mask: secrets.Unmasked, ShowHidden: true}
	}
	if newErr != nil {
		return nil, errors.New(secrecy.Mask("the new side: " + newErr.Error()))
	} else if oldErr != nil {
		return nil, errors.New(secrecy.Mask(f.oldFault(s, oldErr)))
	}
	if len(before)+len(after) == 0 {
		s.new.Log.Warn("Neither side has a state. Check that the pillar turns the formula on.")
	}
	return diff.Compare(before, after, secrecy), nil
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

// diffReport is that of one host, or of many.
type diffReport interface {
	Text(color bool) string
	Markdown() string
	Differs() bool
}

func (f *diffFlags) print(report diffReport) error {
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
