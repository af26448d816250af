package git

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/source"
)

// survey is what a clone says of itself.
type survey struct {
	worktree
	local   map[string]ref
	address string // of the remote
	err     error
}

// survey asks its questions at once, since they change nothing and most of their time is git starting.
func (r repository) survey(remote string) (c survey) {
	var treeErr, refsErr error
	var questions sync.WaitGroup
	questions.Go(func() { c.worktree, treeErr = r.worktree() })
	questions.Go(func() { c.local, refsErr = r.refs() })
	c.address = r.address(remote)
	questions.Wait()
	c.err = cmp.Or(treeErr, refsErr)
	return c
}

// update is a git.latest state whose clone exists, with what was found there.
type update struct {
	*syncing
	survey
	base      string // the commit of the branch that is to move, if it exists
	switching bool   // another branch is to be checked out
	fetched   bool   // the goal is here already

	newTags, goneTags                  []string
	missingSubmodules, movedSubmodules []string
}

func (u *update) mayReset() bool { return value.Truth(u.ForceReset) }

// resetsEdits says whether uncommitted changes go even when the remote has nothing new.
func (u *update) resetsEdits() bool { return value.Equal(u.ForceReset, true) }

func (u *update) staysPut() bool { return !u.UpdateHead && !u.switching && !u.goal.isAt(u.head) }

func (u *update) fastForwards() bool {
	return u.base == "" || u.goal.isAt(u.base) || u.repo.isAncestor(u.base, u.goal.commit)
}

func (u *update) needsFetch() bool { return !u.fetched || u.newTags != nil || u.goneTags != nil }

func (u *update) isConverged() bool {
	trackingFlag, _ := u.tracking(u.local, u.branch)
	return u.goal.isAt(u.head) && !u.switching && !u.needsFetch() && !u.movesRemote(u.address) &&
		trackingFlag == "" && u.missingSubmodules == nil && u.movedSubmodules == nil
}

func (s *syncing) planUpdate(found survey) (plan states.Plan, err error) {
	if found.err != nil {
		return plan, found.err
	}
	u := &update{syncing: s, survey: found}
	if err := u.compare(); err != nil {
		return plan, err
	}
	atGoal := u.goal.isAt(u.head)
	switch {
	case u.goal.commit == "" && u.head != "":
		return plan, errors.New("Remote repository is empty, cannot update from a non-empty to an empty repository")
	case u.goal.commit == "", !u.dirty && u.isConverged():
		return states.Settled("%s", s.upToDate()), nil
	case u.dirty && atGoal && !u.resetsEdits():
		return states.Settled("%s, but with uncommitted changes. "+
			"Set 'force_reset' to True to purge uncommitted changes.", s.upToDate()), nil
	case u.dirty && atGoal:
		comment := s.Target + " is up-to-date, but with uncommitted changes. " +
			"Since 'force_reset' is set to True, these local changes would be reset."
		return states.Predict(comment, value.NewDict("forced update", true), s.applying(u.apply)), u.checkSwitch()
	case u.fetched && u.staysPut():
		return states.Settled("%s", u.notMoved()), nil
	}
	if err := cmp.Or(u.keepLocalWork(), u.checkSwitch()); err != nil {
		return plan, err
	}
	return states.Plan{Result: u.prediction(), Apply: s.applying(u.apply)}, nil
}

// compare works out how the clone stands to the goal. For one that is there, that takes no further command.
func (u *update) compare() error {
	u.base = u.head
	u.switching = u.Branch != "" && u.Branch != u.branch
	if u.switching {
		u.base = u.local[branchPrefix+u.Branch].commit
	}
	if u.Submodules {
		u.missingSubmodules, u.movedSubmodules = u.repo.submodules()
	}
	u.compareTags()
	return u.findGoalLocally()
}

func (u *update) findGoalLocally() error {
	switch {
	case u.goal.kind == remoteBranch:
		u.fetched = u.local[remotePrefix+u.goal.upstream].commit == u.goal.commit
	case u.goal.kind == remoteTag:
		local := u.local[tagPrefix+u.Rev].commit
		u.fetched = local == u.goal.commit
		if !u.fetched && local != "" && !u.mayReset() && u.repo.commit(u.goal.commit) != "" {
			return fmt.Errorf("'%s' is a tag, but the remote SHA1 for this tag (%s) doesn't match the local SHA1 (%s). "+
				"Set 'force_reset' to True to force this update.", u.Rev, short(u.goal.commit), short(local))
		}
	case u.goal.isAt(u.head):
		u.fetched = true
	default:
		commit := u.repo.commit(u.goal.commit)
		u.fetched = commit != ""
		if u.fetched && !u.goal.isAt(commit) { // rev is the ID of an annotated tag
			u.goal.commit = commit
		}
	}
	return nil
}

// compareTags finds the tags that a fetch would bring, and those that sync_tags would delete.
func (u *update) compareTags() {
	for _, name := range slices.Sorted(maps.Keys(u.local)) {
		tag, isTag := strings.CutPrefix(name, tagPrefix)
		if isTag && u.SyncTags && u.refs[name] == "" {
			u.goneTags = append(u.goneTags, tag)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(u.refs)) {
		tag, isTag := strings.CutPrefix(name, tagPrefix)
		isNew := isTag && u.local[name].commit == "" && !strings.HasSuffix(tag, "^{}")
		if isNew && u.FetchTags && pyre.Glob(u.RefspecTag, tag) {
			u.newTags = append(u.newTags, tag)
		}
	}
}

func (u *update) notMoved() string {
	return fmt.Sprintf("%s is already present and local HEAD (%s) does not match, but update_head=False. "+
		"HEAD has not been updated locally.", u.goal.label, short(u.head))
}

// keepLocalWork refuses an update that would lose edits, commits or untracked files, unless force_reset allows it.
// Only a goal that has been fetched can be compared with those.
func (u *update) keepLocalWork() error {
	switch {
	case u.mayReset(), u.staysPut():
		return nil
	case u.dirty:
		return fmt.Errorf("Repository would be updated from %s to %s, but there are uncommitted changes. "+
			"Set 'force_reset' to True (or 'remote-changes') to force this update and discard these changes.",
			short(u.head), short(u.goal.commit))
	case u.fetched && !u.fastForwards():
		return u.notAFastForward()
	}
	if u.fetched && (!u.switching || !u.ForceCheckout) {
		if paths := u.repo.untrackedInTheWay(u.head, u.goal.commit); paths != nil {
			return fmt.Errorf("Repository would be updated to %s, but that would overwrite untracked files: %s. "+
				"Move them away, or set 'force_reset' to True to overwrite them.",
				short(u.goal.commit), strings.Join(paths, ", "))
		}
	}
	return u.repo.keepSubmoduleCommits(u.movedSubmodules, "force_reset")
}

func (u *update) notAFastForward() error {
	hint := ""
	if u.Branch == "" && u.goal.kind == remoteBranch && u.branch != u.Rev {
		hint = fmt.Sprintf(" The local branch is '%s': setting the 'branch' argument to '%s' may avoid that.",
			u.branch, u.Rev)
	}
	return fmt.Errorf("Repository would be updated to %s, but this is not a fast-forward merge. "+
		"Set 'force_reset' to True to force this update.%s", short(u.goal.commit), hint)
}

// checkSwitch refuses to leave work behind for another branch, unless force_checkout allows it.
func (u *update) checkSwitch() error {
	switch {
	case !u.switching, u.ForceCheckout:
		return nil
	case u.dirty:
		return fmt.Errorf("Local branch '%s' has uncommitted changes. "+
			"Set 'force_checkout' to True to discard them and proceed.", u.branch)
	}
	return u.repo.keepStrayCommits("force_checkout")
}

// prediction is pending only if HEAD would move, as in Salt.
func (u *update) prediction() states.Result {
	var ahead steps
	if u.movesRemote(u.address) {
		old := cmp.Or(source.Redact(u.address), "None")
		ahead.add("Remote '%s' would be changed from %s to %s", u.Remote, old, source.Redact(u.Name))
	}
	if !u.fetched {
		ahead.add("Remote '%s' would be fetched", u.Remote)
	}
	verb := "updated"
	if u.fetched && !u.dirty && u.fastForwards() {
		verb = "fast-forwarded"
	} else if u.fetched {
		verb = "hard-reset"
	}
	switch {
	case u.switching && u.base == "":
		ahead.add("New branch '%s' would be checked out, with %s as a starting point", u.Branch, u.goal.label)
	case u.switching:
		ahead.add("Branch '%s' would be checked out and %s to %s", u.Branch, verb, short(u.goal.commit))
	case u.staysPut():
		ahead.add("Local HEAD (%s) does not match %s but update_head=False, HEAD would not be updated locally",
			short(u.head), u.goal.label)
		return states.Result{Comment: ahead.String()}
	case !u.goal.isAt(u.head):
		ahead.add("Repository would be %s from %s to %s", verb, short(u.head), short(u.goal.commit))
	}
	if _, change := u.tracking(u.local, cmp.Or(u.Branch, u.branch)); change != "" {
		ahead.add("Tracking branch would be %s", change)
	}
	if u.missingSubmodules != nil || u.movedSubmodules != nil {
		ahead.add("Submodules would be updated")
	}
	if u.goal.isAt(u.head) {
		return states.Result{Comment: ahead.after(u.upToDate(), wouldBeMade)}
	}
	changes := value.NewDict("revision", value.NewDict("old", orNone(u.head), "new", u.goal.commit))
	return states.Result{Status: states.Pending, Comment: ahead.String(), Changes: changes}
}
