// Package suiterun runs a formula's suites side by side, and says what is wrong with each.
package suiterun

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"formula/formula/internal/engine/manifest"
	"formula/formula/internal/engine/render"
	"formula/formula/internal/suite"
	"formula/formula/internal/suite/controls"
	"formula/formula/internal/suite/coverage"
	"formula/formula/internal/suite/dependency"
	"formula/formula/internal/suite/snapshot"
)

// Options say what to check beyond the states and their templates.
type Options struct {
	FileRoots []string // absolute; searched after the checkout
	Cache     string   // for clones of dependencies
	Strict    bool     // a broken file template is a failure

	CacheCommands bool
	Kubernetes    manifest.Options

	Snapshot, Update bool
	Coverage         bool

	Converge   bool
	NoControls bool
	Verify     string // a shell command
	Network    bool
	Image      string // where the throwaway root comes from; "" for this machine
	ImageCache string

	Log      *slog.Logger `json:"-"`
	Terminal *os.File     `json:"-"` // for progress, or nil
}

// Result is what became of one suite.
type Result struct {
	Title string
	// Name and Platform are the parts of Title. Platform is "" where the suite lists none.
	Name, Platform string

	Findings []Finding
	Controls []controls.Control
	Skipped  string // why it did not run
	Updated  string // the snapshot that was written
	Time     time.Duration

	snapshot    string                // the path of the one that it differs from
	differences []snapshot.Difference // which become findings once all suites have run
}

// Outcome is what became of them all.
type Outcome struct {
	Set     *suite.Set
	Results []*Result
	// Unconverged are no suites that ran. They hold the controls that were left out for want of a converge.
	Unconverged []*Result
	Coverage    coverage.Report
}

// session is what the suites of one run share: nothing that one of them can change.
type session struct {
	Options
	query     suite.Query
	set       *suite.Set
	scratch   string
	store     *dependency.Store
	renderer  *render.Renderer
	recorder  coverage.Recorder
	progress  progress
	root      string // the image's folder, or ""
	ruby      string
	manifests *manifest.Checker // or nil
	// abort ends the whole run with no verdict.
	abort context.CancelCauseFunc
}

func newSession(q suite.Query, o Options) (*session, error) {
	set, err := suite.Find(q)
	if err != nil {
		return nil, err
	}
	s := &session{Options: o, query: q, set: set, renderer: render.New()}
	s.store = &dependency.Store{Checkout: set.Dir, Folders: o.FileRoots, Cache: o.Cache}
	if o.Coverage {
		s.renderer.OnBranch = s.recorder.Branch
	}
	s.scratch, err = os.MkdirTemp("", "formula-test-")
	if err == nil {
		s.scratch, err = filepath.Abs(s.scratch)
	}
	return s, err
}

// Run finds the suites and runs them. An error means that there is no verdict.
func Run(ctx context.Context, q suite.Query, o Options) (*Outcome, error) {
	s, err := newSession(q, o)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(s.scratch)
	ctx, s.abort = context.WithCancelCause(ctx)
	defer s.abort(nil)
	s.manifests, err = manifest.New(ctx, o.Kubernetes)
	if err != nil {
		return nil, err
	}
	if o.Terminal != nil {
		defer s.progress.show(o.Terminal)()
	}
	var converging []*suite.Suite
	var skipped []*Result
	if o.Converge {
		converging, skipped, err = s.planConverge(ctx)
		if err != nil {
			return nil, err
		}
	}
	s.progress.expect(len(s.set.Suites) + len(converging))
	checked := sideBySide(ctx, s.set.Suites, 2*runtime.GOMAXPROCS(0), func(i int, each *suite.Suite) *Result {
		s.progress.begin(each.Title())
		defer s.progress.end(each.Title())
		return s.check(ctx, each, filepath.Join(s.scratch, strconv.Itoa(i)))
	})
	sandboxes := runtime.GOMAXPROCS(0)
	if o.Network {
		sandboxes = 1 // they would share the machine's ports
	}
	converged := sideBySide(ctx, converging, sandboxes, func(_ int, each *suite.Suite) *Result {
		s.progress.begin(convergeTitle(each.Name))
		defer s.progress.end(convergeTitle(each.Name))
		return s.converge(ctx, each)
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	noteDifferences(checked)
	outcome := &Outcome{
		Set: s.set, Results: slices.Concat(checked, converged, skipped), Unconverged: s.controlsLeftOut(),
	}
	if o.Coverage {
		outcome.Coverage, err = s.recorder.Report(s.set.Dir, s.statesFolder())
	}
	return outcome, err
}

// statesFolder is where the formula's own files are, below the checkout.
func (s *session) statesFolder() string {
	if info, err := os.Stat(filepath.Join(s.set.Dir, s.set.Formula)); err == nil && info.IsDir() {
		return s.set.Formula
	}
	return "."
}

// sideBySide runs the suites, atOnce at a time, and times each.
func sideBySide(
	ctx context.Context, suites []*suite.Suite, atOnce int, run func(int, *suite.Suite) *Result,
) []*Result {
	results := make([]*Result, len(suites))
	places := make(chan struct{}, atOnce)
	var running sync.WaitGroup
	for i := 0; i < len(suites) && ctx.Err() == nil; i++ {
		places <- struct{}{}
		running.Go(func() {
			start := time.Now()
			results[i] = run(i, suites[i])
			results[i].Time = time.Since(start)
			<-places
		})
	}
	running.Wait()
	return results
}
