package history

import (
	"cmp"
	"errors"
	"slices"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/present/secrets"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// Undo takes one run back. Its Env says whether it is a preview.
type Undo struct {
	Record *Record
	Env    *states.Env
	// Force goes on though something has changed since the run.
	Force bool
	// Compile gives the run's states again, for the reactions that are not stored. It is called at most once.
	Compile func() (*states.Env, []*compile.Chunk, error)

	report   result.Undo
	steps    map[int]*Step
	restored map[int]bool // the steps of which something was taken back
	reversed []Reversal
	origins  map[*value.Dict]*Step // for the undo's own record: the step that each of its states takes back
	lost     map[int][]*Entry      // by step, the files whose old content cannot be brought back
	hidden   map[int]bool
}

// Run takes the run back, newest change first. It is recorded as a run of its own.
func (u *Undo) Run(options Options) *result.Undo {
	u.index()
	u.report = result.Undo{Run: u.Record.ID, Test: u.Env.Test, CutShort: !u.Record.Finished, ChangedSince: u.changedSince()}
	if len(u.report.ChangedSince) > 0 && !u.Force {
		u.report.Refused = true
		return &u.report
	}
	options.Describe = u.describe
	options.Required = false // a full disk must not stand in the way
	recorder := NewRecorder(options)
	defer recorder.Close()
	u.Env = new(*u.Env)
	u.Env.Recorder = recorder

	u.takeBackSteps()
	reacted := u.fireReactions()
	u.nameTheRest(reacted)
	if record := recorder.Finish(nil); record != nil {
		u.report.ID = record.ID
	}
	return &u.report
}

func (u *Undo) index() {
	u.steps = map[int]*Step{}
	u.restored = map[int]bool{}
	u.origins = map[*value.Dict]*Step{}
	u.lost = map[int][]*Entry{}
	u.hidden = map[int]bool{}
	for _, step := range u.Record.Steps {
		u.steps[step.Number] = step
	}
	for _, entry := range u.Record.Entries {
		if entry.Lost != "" {
			u.lost[entry.Step] = append(u.lost[entry.Step], entry)
		}
		u.hidden[entry.Step] = u.hidden[entry.Step] || entry.Secret
	}
}

// describe passes a step's secrecy and reactions on to its undoing, so that an undo can be undone.
func (u *Undo) describe(chunk *compile.Chunk, step *Step) []*Watchers {
	origin := u.origins[chunk.Low]
	if origin == nil {
		return nil
	}
	step.Hidden = origin.Hidden || u.hidden[origin.Number]
	return u.Record.watchersOf(origin)
}

// changedSince lists what is no longer as the run left it.
func (u *Undo) changedSince() (subjects []string) {
	seen := map[string]bool{}
	for _, entry := range u.Record.Entries {
		if path := string(entry.Path); !seen[path] && u.Record.HasChanged(entry) {
			seen[path] = true
			subjects = append(subjects, path)
		}
	}
	// Of several changes to one subject, the last says what the run left, and the first what undo would leave.
	var order []string
	spans := map[string]Reversal{}
	for _, step := range u.Record.Steps {
		for _, reversal := range step.Reversals {
			if first, known := spans[reversal.Subject]; known {
				reversal.Before = first.Before
			} else {
				order = append(order, reversal.Subject)
			}
			spans[reversal.Subject] = reversal
		}
	}
	for _, subject := range order {
		if !u.holds(spans[subject].After) && !u.holds(spans[subject].Before) {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

func (u *Undo) holds(declaration Declaration) bool {
	chunk, err := declaration.Chunk("undo")
	if err != nil {
		return false
	}
	plan, err := check(chunk.Env(u.Env.WithTest(true)), chunk)
	if err == nil && plan.Status == states.Pending && plan.Apply == nil {
		// Test mode only guesses, as that a service which is missing may yet be installed.
		plan, err = check(chunk.Env(u.Env.WithTest(false)), chunk)
	}
	return err == nil && plan.Status == states.Succeeded
}

func check(env *states.Env, chunk *compile.Chunk) (states.Plan, error) {
	state, err := env.Modules.State(env, chunk.State())
	if err != nil {
		return states.Plan{}, err
	}
	return state.Check(env, chunk.Arguments(state))
}

func settle(env *states.Env, chunk *compile.Chunk) states.Result {
	env = chunk.Env(env)
	plan, err := check(env, chunk)
	return states.Settle(env, plan, err)
}

// takeBackSteps goes backwards through the paths, and reverses each step's other changes when it comes to its turn.
func (u *Undo) takeBackSteps() {
	entries := u.Record.Entries
	steps := u.Record.Steps
	for len(entries) > 0 || len(steps) > 0 {
		last := len(entries) - 1
		if len(steps) > 0 && (last < 0 || entries[last].Step >= 0 && steps[len(steps)-1].Number >= entries[last].Step) {
			u.reverse(steps[len(steps)-1])
			steps = steps[:len(steps)-1]
			continue
		}
		first := last
		for first > 0 && entries[first-1].Step == entries[last].Step {
			first--
		}
		u.restore(u.steps[entries[last].Step], entries[first:])
		entries = entries[:first]
	}
}

func (u *Undo) reverse(step *Step) {
	for _, reversal := range slices.Backward(step.Reversals) {
		chunk, err := reversal.Before.Chunk(step.ID)
		if err != nil {
			u.fail(reversal.Subject, err.Error())
			continue
		}
		u.origins[chunk.Low] = step
		u.reversed = append(u.reversed, reversal)
		switch outcome := settle(u.Env, chunk); {
		case outcome.Status == states.Failed:
			u.fail(reversal.Subject, outcome.Comment)
		case outcome.Status == states.Pending || outcome.Changes.Len() > 0:
			u.restored[step.Number] = true
			u.report.Done = append(u.report.Done, result.UndoItem{Subject: reversal.Subject, Action: "restore"})
		}
	}
}

// restore puts paths back as a state's plan would: through the writer, so that it is recorded.
func (u *Undo) restore(step *Step, entries []*Entry) {
	if u.Env.Test {
		u.restoreEach(step, entries, func(*Entry) error { return nil })
		return
	}
	module, function := compile.SplitFunction(step.Function)
	env := new(*u.Env)
	env.Chunk = value.NewDict("state", module, "fun", function, "__id__", step.ID, "name", "undo", "__sls__", step.SLS)
	u.origins[env.Chunk] = step
	outcome := states.Settle(env, states.Predict("", nil, func(w host.Writer) (states.Result, error) {
		restorer := u.Record.Restorer(w)
		u.restoreEach(step, entries, restorer.Restore)
		return states.Result{}, restorer.Flush()
	}), nil)
	if outcome.Status == states.Failed {
		u.fail(step.Title(), outcome.Comment)
	}
}

func (u *Undo) restoreEach(step *Step, entries []*Entry, restore func(*Entry) error) {
	for _, entry := range slices.Backward(entries) {
		path := string(entry.Path)
		action := u.Record.Action(entry)
		var err error
		switch {
		case entry.Lost != "":
			err = &LeftError{entry.Lost}
		case action == "":
			continue
		case u.mayBeOnlyCopy(entry):
			err = &LeftError{"it may be the only copy of a file that cannot be brought back"}
		default:
			err = restore(entry)
		}
		if left, ok := errors.AsType[*LeftError](err); ok {
			u.leave(path, left.Reason)
		} else if err != nil {
			u.fail(path, err.Error())
		} else {
			u.report.Done = append(u.report.Done, result.UndoItem{Subject: path, Action: action})
			for _, number := range append([]int{entry.Step}, entry.Others...) {
				u.restored[number] = true
			}
		}
	}
}

// mayBeOnlyCopy says whether a file that a step created may be the backup of one whose old content was not kept.
func (u *Undo) mayBeOnlyCopy(entry *Entry) bool {
	if entry.Before != nil || entry.MovedFrom != "" || !entry.After.isFile() {
		return false
	}
	return slices.ContainsFunc(u.lost[entry.Step], func(lost *Entry) bool {
		return lost.After == nil || lost.Before.isFile() && lost.Before.Size == entry.After.Size
	})
}

// nameTheRest lists the steps that did more than undo knows of. Reacted has the keys of those that were fired again.
func (u *Undo) nameTheRest(reacted map[string]bool) {
	wrote := map[int]bool{}
	for _, entry := range u.Record.Entries {
		for _, number := range append([]int{entry.Step}, entry.Others...) {
			wrote[number] = true
		}
	}
	for _, step := range slices.Backward(u.Record.Steps) {
		for _, subject := range step.Lasting {
			u.leave(subject, "it cannot be taken back")
		}
		switch {
		case step.Withheld:
			u.leave(step.Title(), "what it replaced held a secret, and was not kept")
		case !step.Changed && !step.Ran, len(step.Reversals)+len(step.Lasting) > 0, reacted[step.Key]:
		case !wrote[step.Number]:
			u.leave(step.Title(), "what it did cannot be taken back")
		case step.Ran:
			u.leave(step.Title(), "beside its files, it ran a command that cannot be taken back")
		}
	}
}

func (u *Undo) leave(subject, reason string) {
	u.report.Left = append(u.report.Left, result.UndoItem{Subject: subject, Reason: reason})
}

func (u *Undo) fail(subject, reason string) {
	reason = secrets.Masker(u.Env.Run)(cmp.Or(reason, "it failed"))
	u.report.Failed = append(u.report.Failed, result.UndoItem{Subject: subject, Reason: reason})
}
