package suiterun

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/compile"
	"formula/formula/internal/problem"
	"formula/formula/internal/suite"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// product is what a suite compiles to.
type product struct {
	plan  *engine.Plan
	files []states.Output
	// parts are rendered templates that are not whole files of the host, by their names below the roots.
	parts []states.Output
	// unknownModule is set if a template called a module that is not loaded.
	unknownModule bool
}

// check compiles a suite on its platform, and applies nothing.
func (s *session) check(ctx context.Context, each *suite.Suite, folder string) *Result {
	t := &trial{session: s, suite: each, folder: folder, Result: Result{Title: each.Title(), Name: each.Name}}
	if each.Listed {
		t.Platform = each.Platform.Name
	}
	if err := t.prepare(ctx); err != nil {
		t.fail(err)
		return &t.Result
	}
	made := t.buildInFull(ctx)
	if s.Coverage {
		for path := range t.files.Used() {
			s.recorder.Read(path)
		}
	}
	if t.Failed() || ctx.Err() != nil {
		return &t.Result
	}
	t.compareMapdata(made.files)
	if s.Snapshot || s.Update {
		t.fail(t.compareSnapshot(made))
	}
	return &t.Result
}

// buildInFull starts again when a dependency that came in meanwhile has modules or grains, which are loaded first,
// and when a fault has no line, since tracing every line is too slow for a suite that has no fault.
func (t *trial) buildInFull(ctx context.Context) *product {
	for {
		t.Findings = nil
		before := len(t.files.Roots())
		made := &product{}
		t.fail(t.build(ctx, made))
		if made.unknownModule {
			t.files.ReachAll()
		}
		switch {
		case len(t.Findings) > 0 && slices.ContainsFunc(t.files.Roots()[before:], hasModules):
		case !t.traced && slices.ContainsFunc(t.Findings, t.lacksLine):
			t.traced = true
		default:
			t.leadWithMissing()
			return made
		}
	}
}

func (t *trial) lacksLine(f Finding) bool {
	return f.At.Line == 0 && strings.HasSuffix(f.At.File, ".sls") && f.At.File != t.relative(t.suite.At.File)
}

func hasModules(root string) bool {
	return slices.ContainsFunc([]string{"_modules", "_states", "_grains"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(root, name))
		return err == nil
	})
}

// leadWithMissing puts the missing dependencies first.
// Of the faults that only say so again, it keeps one for each, for its line.
func (t *trial) leadWithMissing() {
	failed := t.Failed()
	consequences := t.Findings
	t.Findings = nil
	for _, missing := range t.files.Missing() {
		t.note(missing.Err, t.suite.At, !failed)
		seen := map[bool]bool{}
		consequences = slices.DeleteFunc(consequences, func(f Finding) bool {
			if f.missingFormula != missing.Name {
				return false
			}
			repeated := seen[f.Warning]
			seen[f.Warning] = true
			return repeated
		})
	}
	t.Findings = append(t.Findings, consequences...)
}

func (t *trial) build(ctx context.Context, made *product) (err error) {
	defer func() { made.noteUnknown(err) }()
	defer value.Catch(&err)
	ctx, finish := context.WithCancel(ctx)
	defer finish()
	session, err := t.open(ctx, false)
	if err != nil {
		return err
	}
	plan, err := t.plan(session)
	if err != nil {
		return err
	}
	made.plan = plan
	t.checkRequisites(plan)
	all := plan.Render()
	for _, rendered := range all {
		if rendered.Err != nil {
			made.noteUnknown(rendered.Err)
			t.note(rendered.Err, plan.Tree.Position(rendered.Chunk.ID), !t.Strict)
		}
		made.files = append(made.files, rendered.Files...)
		if !rendered.IsForeign {
			made.parts = append(made.parts, rendered.Parts...)
		}
	}
	t.checkManifests(plan.Env, all)
	err = made.renderMeta(plan.Env, t.suite.Meta)
	made.noteUnknown(err)
	t.note(err, t.suite.At, t.suite.MetaUnchecked && !t.Strict)
	return nil
}

// plan only warns of a fault that comes after the point where the formula's own test stops.
func (t *trial) plan(session *engine.Session) (*engine.Plan, error) {
	if !t.suite.OnlyShown || t.Strict {
		return session.Plan(engine.Select(t.suite.SLS))
	}
	session.Env.Opts.Set("saltenv", t.suite.Saltenv)
	compiled, err := session.Compile(engine.Selection{SLS: t.suite.SLS})
	if err != nil {
		return nil, err
	}
	shown := session.FromHigh(compiled.Tree.High)
	plan, late := compiled.Plan()
	if late == nil {
		return plan, nil
	}
	declared, err := shown.PlanAsDeclared()
	if err != nil {
		return nil, late
	}
	t.note(late, t.suite.At, true)
	plan.Chunks = declared.Chunks // the first plan's tree knows where they are written
	return plan, nil
}

func (p *product) noteUnknown(err error) {
	for _, fault := range problem.Split(err) {
		if unknown, ok := errors.AsType[*states.NotFoundError](fault); ok {
			module, _ := compile.SplitFunction(unknown.Name)
			builtIn := slices.ContainsFunc(states.RegisteredFunctionNames(), func(name string) bool {
				return strings.HasPrefix(name, module+".")
			})
			p.unknownModule = p.unknownModule || !builtIn
		}
	}
}

func (p *product) renderMeta(env *states.Env, folder string) error {
	if folder == "" {
		return nil
	}
	files, err := env.Files.List(env.Saltenv, folder)
	all := []error{err}
	for _, file := range files {
		if file.Mode.IsRegular() {
			err := p.renderMetaFile(env, file.Saltenv, file.Name)
			if err != nil && firstLocated(err) == nil {
				err = &diag.Error{Position: diag.Position{File: file.Path}, Err: err}
			}
			all = append(all, err)
		}
	}
	return errors.Join(all...)
}

func (p *product) renderMetaFile(env *states.Env, saltenv, name string) error {
	document, err := states.ReadDocument(env.Files, saltenv, name)
	if err != nil {
		return err
	}
	text, err := env.Renderer.Text(env, "jinja", document)
	if err == nil {
		p.parts = append(p.parts, states.Output{Path: "salt://" + name, Content: []byte(text)})
	}
	return err
}
