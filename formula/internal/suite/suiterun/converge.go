package suiterun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/input/grains"
	"formula/formula/internal/result"
	"formula/formula/internal/suite"
	"formula/formula/internal/suite/sandbox"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// ConvergeName is the name under which the program must call ServeConverge.
const ConvergeName = "formula-converge"

// request is what the program is told inside a sandbox. It finds the suite again, in its copy of the checkout.
type request struct {
	Query   suite.Query
	Options Options
	Title   string
}

func convergeTitle(name string) string { return name + " converged" }

// planConverge picks the suites for this machine, and makes sure of a sandbox before anything runs.
func (s *session) planConverge(ctx context.Context) (fitting []*suite.Suite, skipped []*Result, err error) {
	machine, err := grains.Load(value.NewDict("conf_file", s.scratch+"/minion"), host.New(os.Environ()))
	if err != nil {
		return nil, nil, err
	}
	fitting, others := s.set.OnMachine(machine)
	reason := "it is not meant for this machine's " + machine.Text("osfinger")
	if len(fitting) == 0 {
		return nil, nil, fmt.Errorf("cannot converge %s: %s", strings.Join(others, " or "), reason)
	}
	for _, name := range others {
		skipped = append(skipped, &Result{Title: convergeTitle(name), Skipped: reason})
	}
	if _, err := sandbox.Run(ctx, s.sandboxOptions(""), nil); err != nil {
		return nil, nil, fmt.Errorf("%w\nNothing was run: --converge never applies states to the real machine", err)
	}
	return fitting, skipped, nil
}

func (s *session) sandboxOptions(name string) sandbox.Options {
	return sandbox.Options{Name: name, Network: s.Network, Folders: append([]string{s.set.Dir}, s.FileRoots...)}
}

func (s *session) converge(ctx context.Context, each *suite.Suite) *Result {
	t := &trial{session: s, suite: each, Result: Result{Title: convergeTitle(each.Name), Name: convergeTitle(each.Name)}}
	message, err := json.Marshal(request{s.query, s.Options, each.Title()})
	if err == nil {
		message, err = sandbox.Run(ctx, s.sandboxOptions(ConvergeName), message)
	}
	if err == nil {
		err = json.Unmarshal(message, &t.Findings)
	}
	t.fail(err)
	return &t.Result
}

// ServeConverge applies the suite that in asks for, and writes the findings to out. It works only inside a sandbox.
func ServeConverge(ctx context.Context, in io.Reader, out io.Writer) error {
	if !sandbox.Inside() {
		return errors.New("this is started only by 'formula test --converge'")
	}
	var r request
	if err := json.NewDecoder(in).Decode(&r); err != nil {
		return err
	}
	if err := os.MkdirAll(os.TempDir(), 0o777); err != nil { // it may have been below /run
		return err
	}
	s, err := newSession(r.Query, r.Options)
	if err != nil {
		return err
	}
	index := slices.IndexFunc(s.set.Suites, func(each *suite.Suite) bool { return each.Title() == r.Title })
	if index < 0 {
		return fmt.Errorf("the suite %s is no longer in the checkout", r.Title)
	}
	t := &trial{session: s, suite: s.set.Suites[index], folder: s.scratch, traced: true}
	t.fail(t.applyAndVerify(ctx))
	return json.NewEncoder(out).Encode(t.Findings)
}

func (t *trial) applyAndVerify(ctx context.Context) (err error) {
	defer value.Catch(&err)
	// The states may run commands as other users, in this folder.
	err = errors.Join(t.prepare(ctx), os.Chmod(t.folder, 0o755), writeYAML(t.folder+"/etc/grains", t.suite.Grains.Copy()))
	if err != nil {
		return err
	}
	defer t.leadWithMissing()
	if err := t.apply(ctx, false); err != nil || t.Failed() {
		return err
	}
	if err := t.apply(ctx, true); err != nil || t.Verify == "" {
		return err
	}
	command := host.Command{Argv: []string{"/bin/sh", "-c", t.Verify}, Dir: t.set.Dir, Env: []string{"FORMULA_SUITE=" + t.suite.Name}, MergeErr: true}
	exit, err := host.NewWriter(t.host()).Run(ctx, command)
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
			t.note(t.withNetworkHint(fault, state), plan.Tree.Position(state.ID), false)
		}
	}
	return nil
}

func (t *trial) withNetworkHint(fault error, state *result.State) error {
	module, _, _ := strings.Cut(state.Function, ".")
	if t.Network || state.Status != states.Failed || !slices.Contains([]string{"pkg", "pkgrepo", "pip", "git"}, module) {
		return fault
	}
	return fmt.Errorf("%w\nThe sandbox has only loopback; --network shares this machine's network.", fault)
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
