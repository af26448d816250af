package history

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
)

// Finish completes the record with the run's results. It returns nil if the run changed nothing.
// Until Close, the record keeps hidden content too, so that the run can still be undone in full.
func (r *Recorder) Finish(results []*result.State) *Record {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.record.Steps) == 0 {
		return nil
	}
	r.settleEntries()
	r.record.HiddenFiles = r.hiddenFilesNow()
	r.addResults(results)
	if !slices.ContainsFunc(r.record.Steps, func(step *Step) bool { return step.Changed }) {
		return nil
	}
	r.record.Steps = slices.DeleteFunc(r.record.Steps, func(step *Step) bool { return !step.Changed && !step.Failed })
	if r.record.Undoes == "" {
		r.dropUnfiredReactions()
	}
	r.record.Finished = true
	r.record.sumUp()
	if r.record.folder != "" && filepath.Dir(r.record.folder) != r.options.Store.folder() {
		r.followRename()
	}
	return &r.record
}

// settleEntries looks at each path once more, since a later command may have changed it, and drops those that are
// as they were.
func (r *Recorder) settleEntries() {
	moves := slices.ContainsFunc(r.record.Entries, func(entry *Entry) bool { return entry.MovedFrom != "" })
	secretsCameLate := r.options.Run.SecretCount() > r.secretsAtStart
	r.record.Entries = slices.DeleteFunc(r.record.Entries, func(entry *Entry) bool {
		if secretsCameLate {
			entry.Known = false // so that its content is searched again
			entry.Secret = entry.Secret || entry.Kept != "" && r.fileHoldsSecret(r.record.keptPath(entry.Kept))
		}
		r.update(entry)
		// Around a rename, an entry describes what was there at that point of the run, so none is idle.
		if !moves && r.isAsBefore(entry) {
			r.dropKept(entry)
			return true
		}
		r.record.Steps[entry.Step].Changed = true
		return false
	})
}

func (r *Recorder) isAsBefore(entry *Entry) bool {
	before, after := entry.Before, entry.After
	switch {
	case entry.Carried:
		return true
	case !entry.Known || entry.Flags != nil || !after.resembles(before):
		return false
	case before.isFile() && entry.Rewritten:
		return after.isUntouchedSince(before) && (entry.Kept == "" || digestOf(r.record.keptPath(entry.Kept)) == digestOf(string(entry.Path)))
	}
	return before == nil || after.Modified == before.Modified || before.isFolder() && after.inode == before.inode && entry.Rewritten
}

func (r *Recorder) addResults(results []*result.State) {
	for _, state := range results {
		if state.Status != states.Failed && !state.Changed() {
			continue
		}
		module, function := compile.SplitFunction(state.Function)
		low := value.NewDict("state", module, "fun", function, "__id__", state.ID, "name", state.Name, "__sls__", state.SLS)
		if parts := strings.Split(state.Tag, "_|-"); len(parts) == 4 { // a state may report another name than it was given
			low.Update(value.NewDict("__id__", parts[1], "name", parts[2]))
		}
		if function == "mod_watch" {
			low.Set("sfun", function)
		}
		chunk := compile.NewChunk(low)
		step := r.steps[nameOf(chunk)]
		if step == nil {
			step = r.addStep(chunk)
		}
		step.Changed = step.Changed || state.Changed()
		step.Failed = state.Status == states.Failed
		step.Blocked = state.Blocked
	}
}

// dropUnfiredReactions spares a state that never saw the run's changes. A service would be started for nothing.
func (r *Recorder) dropUnfiredReactions() {
	fired := map[string]bool{}
	for _, step := range r.record.Steps {
		fired[step.Key] = fired[step.Key] || !step.Blocked
	}
	isUnfired := func(reaction Reaction) bool { return !fired[reaction.Key] }
	for _, group := range r.record.Watchers {
		group.Reactions = slices.DeleteFunc(group.Reactions, isUnfired)
	}
}

func (r *Recorder) followRename() {
	if err := r.options.Store.followRename(filepath.Dir(r.record.folder)); err != nil {
		r.options.Log.Warn("the history could not be moved to the host's new name", "reason", err)
		return
	}
	r.record.folder = filepath.Join(r.options.Store.folder(), r.record.ID)
}

// Close stores the finished record without its secrets, and keeps the store within its bounds.
func (r *Recorder) Close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.record.folder == "" {
		return
	}
	defer r.lock.Close()
	defer r.log.Close()
	var err error
	if r.record.Finished {
		err = errors.Join(r.record.seal(r.options.Store.MaxBytes), r.options.Store.prune())
	} else {
		err = os.RemoveAll(r.record.folder)
	}
	if err != nil {
		r.options.Log.Warn("the history of this run could not be completed", "reason", err)
	}
}
