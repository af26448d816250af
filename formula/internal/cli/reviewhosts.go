package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine"
	"formula/formula/internal/inspect/check"
	"formula/formula/internal/inspect/diff"
	"formula/formula/internal/inspect/explain"
	"formula/formula/internal/present/visible"
	"formula/formula/internal/remote/fleet"
	"formula/jinja/value"
	"formula/states"
)

// checkHosts is check for every host. A finding that several share is reported once.
func (f *checkFlags) checkHosts(ctx context.Context, sls []string) error {
	e, err := openEveryHost(ctx, &f.projectFlags, &f.hostFlags, sls, true)
	if err != nil {
		return err
	}
	defer e.close()
	e.project.announce("checking")
	type checked struct {
		findings []check.Finding
		states   int
	}
	var shared check.Shared
	var hosts, compiled int
	err = lookAtEach(ctx, e, func(view *fleet.Viewpoint) (checked, error) {
		s, findings, err := f.findings(ctx, e.project.as(view))
		if err != nil {
			return checked{}, err
		}
		return checked{findings, len(s.Chunks)}, nil
	}, func(id string, one checked) {
		shared.Add(id, one.findings)
		hosts++
		compiled += one.states
	})
	if err != nil {
		return err
	}
	name := e.name
	if f.out == "json" { // it has a key for them
		name = nil
	}
	err = f.print(shared.Findings(name), counted(compiled, "state")+" on "+counted(hosts, "host"))
	return cmp.Or(reportFailedHosts(&e.failed), err)
}

// diffHosts is diff for every host. A change that several share is shown once.
func (f *diffFlags) diffHosts(ctx context.Context, sls []string) error {
	e, err := openEveryHost(ctx, &f.projectFlags, &f.hostFlags, sls, true)
	if err != nil {
		return err
	}
	defer e.close()
	sides, err := f.sides(ctx, sls)
	if err != nil {
		return err
	}
	defer sides.remove() //nolint:errcheck // It is a temporary folder.
	sides.new.Files = e.project.Files
	sides.old.Files = e.project.Files
	if f.from != "" {
		sides.old.Files, err = sides.old.openFiles(ctx)
		if err != nil {
			return errors.New(f.oldFault(sides, err))
		}
	}
	sides.new.announce("comparing")
	var shared diff.Shared
	err = lookAtEach(ctx, e, func(view *fleet.Viewpoint) (*diff.Report, error) {
		own := *sides
		own.old = sides.old.as(view)
		own.new = sides.new.as(view)
		return f.compare(ctx, &own)
	}, shared.Add)
	if err != nil {
		return err
	}
	err = f.print(shared.Report(e.name))
	return cmp.Or(reportFailedHosts(&e.failed), err)
}

// openFiles gives a file server for many runs to share, so that its git remotes are fetched once.
func (p *project) openFiles(ctx context.Context) (states.FileServer, error) {
	env, err := engine.New(ctx, engine.Options{Opts: p.Opts.Copy(), Log: p.Log, Grains: value.NewDict()})
	if err != nil {
		return nil, err
	}
	return env.Files, nil
}

// renderHosts is render for every host. Under --to, each of several hosts gets a folder of its own.
func (f *renderFlags) renderHosts(ctx context.Context, sls []string) error {
	if f.Profiling() {
		return errors.New("--profile is not supported for other hosts: run it on the host")
	}
	e, err := openEveryHost(ctx, &f.projectFlags, &f.hostFlags, sls, true)
	if err != nil {
		return err
	}
	defer e.close()
	e.project.announce("rendering")
	several := len(e.selection.Hosts) > 1
	if f.to != "" { // it prints as it writes
		e.controller.MaxProcs = 1
	}
	var verdict error
	lowData := value.NewDict()
	err = lookAtEach(ctx, e, func(view *fleet.Viewpoint) (any, error) {
		plan, err := e.project.as(view).plan(ctx, "rendering")
		switch {
		case err != nil:
			return nil, err
		case f.to != "" && several:
			verdict = cmp.Or(writeRendered(plan, filepath.Join(f.to, fleet.FileName(view.Host.ID))), verdict)
			return nil, nil
		case f.to != "":
			verdict = writeRendered(plan, f.to)
			return nil, nil
		case f.out != "":
			return plan.Shown(), nil
		}
		return plan.Text()
	}, func(id string, rendered any) {
		switch text := rendered.(type) {
		case string:
			verdict = cmp.Or(verdict, console.Write(os.Stdout, hostHeading("--- # ", id, several)+text))
		case *value.List:
			lowData.Set(id, text)
		}
	})
	if err == nil && lowData.Len() > 0 {
		err = console.PrintAs(os.Stdout, f.out, lowData, e.project.Opts)
	}
	return cmp.Or(err, reportFailedHosts(&e.failed), verdict)
}

func hostHeading(lead, id string, several bool) string {
	if !several {
		return ""
	}
	return lead + visible.Line(id) + "\n"
}

// explainHosts is explain for every host. An answer that several share is given once; JSON has each host's by its ID.
func (f *surveyFlags) explainHosts(ctx context.Context, name string, sls []string) error {
	e, err := openEveryHost(ctx, &f.projectFlags, &f.hostFlags, sls, false)
	if err != nil {
		return err
	}
	defer e.close()
	answers := map[string]*explain.Answer{}
	var texts []string
	sharing := map[string][]string{}
	err = lookAtEach(ctx, e, func(view *fleet.Viewpoint) (*explain.Answer, error) {
		return f.answer(ctx, e.project.as(view), name, visible.Line(view.Host.ID)+": ")
	}, func(id string, answer *explain.Answer) {
		answers[id] = answer
		text := answer.Text()
		if sharing[text] == nil {
			texts = append(texts, text)
		}
		sharing[text] = append(sharing[text], id)
	})
	if err != nil {
		return err
	}
	if f.out == "json" {
		return cmp.Or(console.PrintJSON(answers), reportFailedHosts(&e.failed))
	}
	for i, text := range texts {
		texts[i] = hostHeading("", fmt.Sprintf("On %s:", e.name(sharing[text])), len(e.selection.Hosts) > 1) + text
	}
	return cmp.Or(console.Write(os.Stdout, strings.Join(texts, "\n")), reportFailedHosts(&e.failed))
}
