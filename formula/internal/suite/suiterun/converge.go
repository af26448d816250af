package suiterun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/suite"
	"formula/formula/internal/suite/controls"
	"formula/formula/internal/suite/image"
	"formula/formula/internal/suite/sandbox"
)

// request is what the program is told inside a sandbox. It finds the suite again, in its copy of the checkout.
type request struct {
	Query   suite.Query
	Options Options
	Title   string // of the suite; with none, it only describes the root
	Ruby    string
	// BootFault says why systemd, which the root has, is not running.
	BootFault string
}

// reply is what it answers.
type reply struct {
	Findings []Finding
	Controls []controls.Control
	System   system
}

// system is the grains of a root that decide which suites are meant for it.
type system struct {
	OS, Finger   string
	MajorRelease int
}

func convergeTitle(name string) string { return name + " converged" }

// planConverge picks the suites for the root, and makes sure of a sandbox and of ruby before anything runs.
func (s *session) planConverge(ctx context.Context) (fitting []*suite.Suite, skipped []*Result, err error) {
	owner := "this machine"
	if s.Image != "" && os.Geteuid() == 0 { // anyone else is refused below, and would cache files with wrong owners
		owner = "the image"
		s.progress.begin("unpacking " + s.Image)
		s.root, err = image.Cache(s.ImageCache).Root(ctx, s.Image)
		s.progress.end("unpacking " + s.Image)
		if err != nil {
			return nil, nil, err
		}
	}
	described, err := ask(ctx, sandbox.Options{Image: s.root, Network: s.Network}, request{})
	if err != nil {
		return nil, nil, fmt.Errorf("%w\nNothing was run: --converge never applies states to the real machine", err)
	}
	root := described.System
	fitting, others := s.set.OnMachine(root.OS, root.MajorRelease)
	reason := fmt.Sprintf("it is not meant for %s's %s", owner, root.Finger)
	if len(fitting) == 0 {
		return nil, nil, fmt.Errorf("cannot converge %s: %s", strings.Join(others, " or "), reason)
	}
	for _, name := range others {
		left := controlsNotRun(s.set.Named(name), "the suite was left out")
		skipped = append(skipped, &Result{Title: convergeTitle(name), Skipped: reason, Controls: left})
	}
	if slices.ContainsFunc(fitting, s.runsControls) {
		s.ruby, err = controls.FindRuby()
	}
	return fitting, skipped, err
}

// converge applies a suite in a sandbox of its own: under systemd, or else without it.
func (s *session) converge(ctx context.Context, each *suite.Suite) *Result {
	title := convergeTitle(each.Name)
	t := &trial{session: s, suite: each, Result: Result{Title: title, Name: title}}
	options := sandbox.Options{Image: s.root, Systemd: true, Network: s.Network, Folders: s.foldersOf(each)}
	job := request{Query: s.query, Options: s.Options, Title: each.Title(), Ruby: s.ruby}
	answer, err := ask(ctx, options, job)
	if errors.Is(err, sandbox.ErrNoBoot) {
		t.note(fmt.Errorf("%w\nThe suite ran with no init system.", err), each.At, true)
		options.Systemd = false
		job.BootFault = sandbox.ErrNoBoot.Error()
		answer, err = ask(ctx, options, job)
	}
	t.Findings = append(t.Findings, answer.Findings...)
	t.Controls = answer.Controls
	if err != nil {
		t.fail(err)
		t.Controls = controlsNotRun(each, "the sandbox failed")
	}
	return &t.Result
}

func ask(ctx context.Context, options sandbox.Options, job request) (answer reply, err error) {
	message, err := json.Marshal(job)
	if err != nil {
		return answer, err
	}
	options.Name = ConvergeName
	message, err = sandbox.Run(ctx, options, message)
	if err != nil {
		return answer, err
	}
	return answer, json.Unmarshal(message, &answer)
}

// foldersOf lists the folders of this machine that a suite reads, none of them inside another.
func (s *session) foldersOf(each *suite.Suite) []string {
	paths := slices.Concat([]string{s.set.Dir}, s.FileRoots, s.store.Located(), each.Paths())
	slices.Sort(paths)
	var folders []string
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			continue // the run reports it
		}
		if !info.IsDir() {
			path = filepath.Dir(path)
		}
		holds := func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }
		if path != "/" && !slices.ContainsFunc(folders, holds) {
			folders = append(folders, path)
		}
	}
	return folders
}
