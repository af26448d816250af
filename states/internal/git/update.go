package git

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
)

// update is a git.latest state whose clone exists, with what was found there.
type update struct {
	*syncing
	head, current string // the commit and the branch that are checked out
	base          string // the commit of the branch that is to move, if it exists
	address       string // of the remote, as the clone has it
	switching     bool   // another branch is to be checked out
	dirty         bool   // tracked files have uncommitted changes
	fetched       bool   // the goal is here already
	newTags       []string
	goneTags      []string
}

func (u *update) mayReset() bool { return value.Truth(u.ForceReset) }

// resetsEdits says whether uncommitted changes go even when the remote has nothing new.
func (u *update) resetsEdits() bool { return value.Equal(u.ForceReset, true) }

func (u *update) staysPut() bool { return !u.UpdateHead && !u.switching && !u.goal.isAt(u.head) }

func (u *update) fastForwards() bool { return u.base == "" || u.repo.isAncestor(u.base, u.goal.commit) }

func (s *syncing) planUpdate() (plan states.Plan, err error) {
	u := &update{syncing: s}
	if err := u.survey(); err != nil {
		return plan, err
	}
	switch atGoal := u.goal.isAt(u.head); {
	case u.goal.commit == "" && u.head != "":
		return plan, errors.New("Remote repository is empty, cannot update from a non-empty to an empty repository")
	case u.goal.commit == "":
		return states.Settled("%s", s.upToDate()), nil
	case u.dirty && atGoal && !u.resetsEdits():
		return states.Settled("%s, but with uncommitted changes. Set 'force_reset' to True to purge uncommitted changes.", s.upToDate()), nil
	case u.dirty && atGoal:
		comment := s.Target + " is up-to-date, but with uncommitted changes. Since 'force_reset' is set to True, these local changes would be reset."
		return states.Predict(comment, value.NewDict("forced update", true), s.applying(u.apply)), nil
	case u.fetched && u.staysPut():
		return states.Settled("%s", u.notMoved()), nil
	case !u.mayReset() && (u.dirty || u.fetched && !u.fastForwards()):
		return plan, u.refusal()
	}
	plan.Result, plan.Apply = u.prediction(), s.applying(u.apply)
	return plan, nil
}

func (u *update) survey() error {
	localTags, err := u.repo.refNames("refs/tags")
	if err != nil {
		return err
	}
	u.head, u.current = u.repo.commit("HEAD"), u.repo.branch()
	u.address = u.repo.ask("config", "--get", "remote."+u.Remote+".url")
	u.base = u.head
	if u.switching = u.Branch != "" && u.Branch != u.current; u.switching {
		u.base = u.repo.commit("refs/heads/" + u.Branch)
	}
	if u.head != "" {
		edited, err := u.repo.git("status", "--porcelain", "--untracked-files=no")
		if u.dirty = edited != ""; err != nil {
			return err
		}
	}
	u.compareTags(localTags)
	switch u.goal.kind {
	case remoteBranch:
		u.fetched = u.repo.commit("refs/remotes/"+u.goal.upstream) == u.goal.commit
	case remoteTag:
		local := u.repo.commit("refs/tags/" + u.Rev)
		if u.fetched = local == u.goal.commit; !u.fetched && local != "" && !u.mayReset() && u.repo.commit(u.goal.commit) != "" {
			return fmt.Errorf("'%s' is a tag, but the remote SHA1 for this tag (%s) doesn't match the local SHA1 (%s). "+
				"Set 'force_reset' to True to force this update.", u.Rev, short(u.goal.commit), short(local))
		}
	default:
		u.fetched = u.repo.commit(u.goal.commit) != ""
	}
	return nil
}

func (u *update) compareTags(local []string) {
	have := map[string]bool{}
	for _, tag := range local {
		if have[tag] = true; u.refs["refs/tags/"+tag] == "" {
			u.goneTags = append(u.goneTags, tag)
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(u.refs)) {
		if tag, ok := strings.CutPrefix(ref, "refs/tags/"); ok && !have[tag] && !strings.HasSuffix(tag, "^{}") {
			u.newTags = append(u.newTags, tag)
		}
	}
}

// movesRemote leaves alone an address that only adds the password, which is how Salt stored it.
func (u *update) movesRemote() bool {
	if parsed, err := url.Parse(u.address); err == nil && u.HTTPSUser != "" {
		if password, _ := parsed.User.Password(); parsed.User.Username() == u.HTTPSUser && password == u.HTTPSPass {
			parsed.User = nil
			return parsed.String() != u.Name
		}
	}
	return u.address != u.Name
}

func (u *update) notMoved() string {
	return fmt.Sprintf("%s is already present and local HEAD (%s) does not match, but update_head=False. HEAD has not been updated locally.",
		u.goal.label, short(u.head))
}

func (u *update) refusal() error {
	if u.dirty {
		return fmt.Errorf("Repository would be updated from %s to %s, but there are uncommitted changes. "+
			"Set 'force_reset' to True (or 'remote-changes') to force this update and discard these changes.", short(u.head), short(u.goal.commit))
	}
	hint := ""
	if u.Branch == "" && u.goal.kind == remoteBranch && u.current != u.Rev {
		hint = fmt.Sprintf(" The local branch is '%s': setting the 'branch' argument to '%s' may avoid that.", u.current, u.Rev)
	}
	return fmt.Errorf("Repository would be updated to %s, but this is not a fast-forward merge. Set 'force_reset' to True to force this update.%s",
		short(u.goal.commit), hint)
}

// prediction is pending only if HEAD would move, as in Salt.
func (u *update) prediction() states.Result {
	var steps story
	if u.movesRemote() {
		steps.add("Remote '%s' would be changed from %s to %s", u.Remote, cmp.Or(source.Redact(u.address), "None"), source.Redact(u.Name))
	}
	if !u.fetched {
		steps.add("Remote '%s' would be fetched", u.Remote)
	}
	verb := "updated"
	if u.fetched && !u.dirty && u.fastForwards() {
		verb = "fast-forwarded"
	} else if u.fetched {
		verb = "hard-reset"
	}
	switch {
	case u.switching && u.base == "":
		steps.add("New branch '%s' would be checked out, with %s as a starting point", u.Branch, u.goal.label)
	case u.switching:
		steps.add("Branch '%s' would be checked out and %s to %s", u.Branch, verb, short(u.goal.commit))
	case u.staysPut():
		steps.add("Local HEAD (%s) does not match %s but update_head=False, HEAD would not be updated locally", short(u.head), u.goal.label)
		return states.Result{Comment: steps.String()}
	case !u.goal.isAt(u.head):
		steps.add("Repository would be %s from %s to %s", verb, short(u.head), short(u.goal.commit))
	}
	if _, change := u.tracking(u.Branch); change != "" {
		steps.add("Tracking branch would be %s", change)
	}
	if u.goal.isAt(u.head) {
		return states.Result{Comment: steps.after(u.upToDate(), wouldBeMade)}
	}
	changes := value.NewDict("revision", value.NewDict("old", orNone(u.head), "new", u.goal.commit))
	return states.Result{Status: states.Pending, Comment: steps.String(), Changes: changes}
}

func (u *update) apply() error {
	fetching := !u.fetched || u.newTags != nil || u.goneTags != nil
	if err := u.pointRemote(); err != nil {
		return err
	}
	if err := u.syncTags(); err != nil {
		return err
	}
	if fetching {
		if err := u.fetchGoal(); err != nil {
			return err
		}
	}
	if u.staysPut() {
		u.done.add("%s", u.notMoved())
		return nil
	}
	forced := !u.fastForwards() || u.dirty && u.resetsEdits() && !fetching
	if forced && !u.mayReset() {
		return u.refusal()
	}
	if err := u.switchBranch(); err != nil {
		return err
	}
	if err := u.move(forced); err != nil {
		return err
	}
	return u.finish()
}

func (u *update) pointRemote() error {
	switch shown := source.Redact(u.Name); {
	case !u.movesRemote():
		return nil
	case u.address == "":
		u.changes.Set("new", shown+" => "+u.Remote)
		return u.step([]string{"remote", "add", "--", u.Remote, u.Name}, "Remote '%s' set to %s", u.Remote, shown)
	default:
		return u.step([]string{"remote", "set-url", "--", u.Remote, u.Name}, "Remote '%s' changed from %s to %s", u.Remote, source.Redact(u.address), shown)
	}
}

func (u *update) syncTags() error {
	if u.newTags != nil {
		tags := &value.Set{}
		for _, tag := range u.newTags {
			tags.Members.Set(tag, nil)
		}
		u.changes.Set("new_tags", tags)
	}
	if !u.SyncTags || u.goneTags == nil {
		return nil
	}
	u.changes.Set("deleted_tags", value.ListOf(u.goneTags))
	return u.step(append([]string{"tag", "--delete", "--"}, u.goneTags...),
		"The following tags were removed from the local checkout: %s", strings.Join(u.goneTags, ", "))
}

func (u *update) fetchGoal() error {
	moved, err := u.fetch()
	if moved {
		u.done.add("%s was fetched, resulting in updated refs", source.Redact(u.Name))
	}
	if err == nil && u.repo.commit(u.goal.commit) == "" {
		return fmt.Errorf("Fetch did not successfully retrieve rev '%s' from %s", u.Rev, source.Redact(u.Name))
	}
	return err
}

func (u *update) switchBranch() error {
	force := tool.FlagIf(u.ForceCheckout, "--force")
	switch {
	case !u.switching:
		return nil
	case u.dirty && !u.ForceCheckout:
		return fmt.Errorf("Local branch '%s' has uncommitted changes. Set 'force_checkout' to True to discard them and proceed.", u.current)
	case u.base == "":
		return u.step(slices.Insert(u.newBranch(), 1, force...), "New branch '%s' was checked out, with %s as a starting point", u.Branch, u.goal.label)
	}
	return u.step(slices.Concat([]string{"checkout"}, force, []string{u.Branch, "--"}), "'%s' was checked out", u.Branch)
}

func (u *update) move(forced bool) error {
	if u.dirty {
		if err := u.step([]string{"checkout", "--", "."}, "Uncommitted changes were discarded"); err != nil {
			return err
		}
	}
	reset := []string{"reset", "--hard", u.goal.commit}
	switch {
	case forced:
		u.changes.Set("forced update", true)
		return u.step(reset, "Repository was hard-reset to %s", u.goal.label)
	case u.goal.isAt(u.repo.commit("HEAD")):
		return nil
	case u.goal.kind == remoteTag || u.goal.kind == plainCommit:
		return u.step(reset, "Repository was reset to %s (fast-forward)", u.Rev)
	case u.repo.branch() == "HEAD":
		return errors.New("Unable to fast-forward, HEAD is detached")
	}
	return u.step([]string{"merge", "--ff-only", u.goal.commit}, "Repository was fast-forwarded to %s", u.goal.label)
}
