package suiterun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/input/grains"
	"formula/formula/internal/present/secrets"
	"formula/formula/internal/result"
	"formula/formula/internal/suite"
	"formula/formula/internal/suite/sandbox"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// ConvergeName is the name under which the program must call ServeConverge.
const ConvergeName = "formula-converge"

// kitchenRoots is where kitchen-salt puts a suite's states and pillar. Some test pillars name files by this path.
const kitchenRoots = "/tmp/kitchen/srv"

// ServeConverge answers the request that in has. It applies states, and so works only inside a sandbox.
func ServeConverge(ctx context.Context, in io.Reader, out io.Writer) error {
	if !sandbox.Inside() {
		return errors.New("this is started only by 'formula test --converge'")
	}
	var job request
	if err := json.NewDecoder(in).Decode(&job); err != nil {
		return err
	}
	if err := os.MkdirAll(os.TempDir(), 0o777); err != nil { // an image may lack it, or it may have been below /run
		return err
	}
	serve := applySuite
	if job.Title == "" {
		serve = describeRoot
	}
	answer, err := serve(ctx, job)
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(answer)
}

func describeRoot(context.Context, request) (reply, error) {
	noConfiguration := value.NewDict("conf_file", "/run/none/minion")
	found, err := grains.Load(noConfiguration, host.New(os.Environ()))
	major, _ := found.Get("osmajorrelease").(int)
	return reply{System: system{OS: found.Text("os"), Finger: found.Text("osfinger"), MajorRelease: major}}, err
}

func applySuite(ctx context.Context, job request) (reply, error) {
	s, err := newSession(job.Query, job.Options)
	if err != nil {
		return reply{}, err
	}
	index := slices.IndexFunc(s.set.Suites, func(each *suite.Suite) bool { return each.Title() == job.Title })
	if index < 0 {
		return reply{}, fmt.Errorf("the suite %s is no longer in the checkout", job.Title)
	}
	t := &trial{session: s, suite: s.set.Suites[index], folder: s.scratch, traced: true}
	t.Controls = controlsNotRun(t.suite, "the states failed")
	applied, err := t.applyTwice(ctx)
	t.fail(err)
	t.leadWithMissing()
	if s.NoControls {
		t.Controls = controlsNotRun(t.suite, "--no-controls")
	} else if applied {
		t.fail(t.runControls(ctx, job))
	}
	if applied && t.Verify != "" {
		t.fail(t.verify(ctx))
	}
	t.maskSecrets()
	return reply{Findings: t.Findings, Controls: t.Controls}, nil
}

// maskSecrets is for what was read from the machine, and so did not pass through the engine: a control's
// findings, a service's journal and the output of --verify.
func (t *trial) maskSecrets() {
	mask := secrets.Masker(t.applied...)
	for i := range t.Findings {
		t.Findings[i].Message = mask(t.Findings[i].Message)
	}
	for i := range t.Controls {
		control := &t.Controls[i]
		control.Name = mask(control.Name)
		control.NotRun = mask(control.NotRun)
		for j := range control.Failures {
			control.Failures[j].Message = mask(control.Failures[j].Message)
		}
	}
}

// applyTwice says whether both runs were made. The second is not if the first fails.
func (t *trial) applyTwice(ctx context.Context) (applied bool, err error) {
	defer value.Catch(&err)
	if err := t.prepare(ctx); err != nil {
		return false, err
	}
	err = errors.Join(
		os.Chmod(t.folder, 0o755), // the states may run commands as other users, in this folder
		writeYAML(t.folder+"/etc/grains", t.suite.Grains.Copy()),
		linkForKitchen("salt", t.files.Roots()),
		linkForKitchen("pillar", t.roots("pillar", t.suite.Pillar)),
	)
	if err != nil {
		return false, err
	}
	if err := t.apply(ctx, false); err != nil || t.Failed() {
		return false, err
	}
	err = t.apply(ctx, true)
	return err == nil, err
}

// linkForKitchen shows what the roots hold in one folder of kitchenRoots. The first root to have a name wins.
func linkForKitchen(kind string, roots []string) error {
	folder := filepath.Join(kitchenRoots, kind)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for _, root := range roots {
		entries, _ := os.ReadDir(root) // a root need not exist
		for _, entry := range entries {
			err := os.Symlink(filepath.Join(root, entry.Name()), filepath.Join(folder, entry.Name()))
			if err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}

func (t *trial) verify(ctx context.Context) error {
	exit, err := host.NewWriter(t.host()).Run(ctx, host.Command{
		Argv: []string{"/bin/sh", "-c", t.Verify}, Dir: t.set.Dir,
		Env: []string{"FORMULA_SUITE=" + t.suite.Name}, MergeErr: true,
	})
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("the --verify command exited with %d\n%s", exit.Code, exit.Stdout)
	}
	return err
}

// apply is a whole run, from fresh grains on, as a second salt-call would be.
func (t *trial) apply(ctx context.Context, again bool) error {
	ctx, finish := context.WithCancel(ctx)
	defer finish()
	before := len(t.files.Roots())
	session, err := t.open(ctx, true)
	if err != nil {
		return err
	}
	t.applied = append(t.applied, session.Env.Run)
	plan, err := session.Plan(engine.Select(t.suite.SLS))
	if slices.ContainsFunc(t.files.Roots()[before:], hasModules) {
		return t.apply(ctx, again) // to load them
	} else if err != nil {
		return err
	}
	plan.Env = plan.Env.WithTest(false) // whatever a test key of the pillar says
	results, err := plan.Apply()
	if err != nil {
		return err
	}
	for _, state := range results.States {
		if fault := judge(state, again); fault != nil {
			t.note(t.withHint(ctx, fault, state), plan.Tree.Position(state.ID), false)
		}
	}
	return nil
}

// judge says what is wrong with a state's result, if anything.
func judge(state *result.State, again bool) error {
	title := fmt.Sprintf("%s '%s'", state.Function, state.ID)
	if state.Name != "" && state.Name != state.ID && !strings.Contains(state.Name, "\n") {
		title += " (" + state.Name + ")"
	}
	commentWith := func(change string) string {
		return strings.TrimSpace(state.Comment + "\n" + state.Changes.Text(change))
	}
	switch {
	case state.Blocked:
		return nil // the requisite is named
	case state.Status == states.Failed && again:
		return fmt.Errorf("%s failed the second time: %s", title, commentWith("stderr"))
	case state.Status == states.Failed:
		return fmt.Errorf("%s failed: %s", title, commentWith("stderr"))
	case again && state.Changes.Len() > 0:
		return fmt.Errorf("%s changed again the second time: %s", title, commentWith("diff"))
	}
	return nil
}
