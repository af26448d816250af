package git

import (
	"errors"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

func (u *update) apply(w host.Writer) error {
	fetching := u.needsFetch()
	if err := u.refresh(w); err != nil {
		return err
	}
	if u.staysPut() {
		u.done.add("%s", u.notMoved())
		return nil
	}
	u.fetched = true
	if err := u.keepLocalWork(); err != nil {
		return err
	}
	forced := !u.fastForwards() || u.dirty && u.resetsEdits() && !fetching
	if err := u.switchBranch(w); err != nil {
		return err
	}
	if err := u.move(w, forced); err != nil {
		return err
	}
	return u.finish(w, !u.goal.isAt(u.head))
}

// refresh brings the remote's settings, branches and tags up to date. It leaves the files alone.
func (u *update) refresh(w host.Writer) error {
	if err := u.pointRemote(w, u.address); err != nil {
		return err
	}
	if err := u.followBranch(w); err != nil {
		return err
	}
	if err := u.deleteGoneTags(w); err != nil || !u.needsFetch() {
		return err
	}
	moved, err := u.fetch(w)
	if err != nil {
		return err
	}
	if moved {
		u.done.add("%s was fetched, resulting in updated refs", source.Redact(u.Name))
	}
	if u.newTags != nil {
		tags := &value.Set{}
		for _, tag := range u.newTags {
			tags.Members.Set(tag, nil)
		}
		u.changes.Set("new_tags", tags)
	}
	if u.repo.commit(u.goal.commit) == "" {
		return fmt.Errorf("Fetch did not successfully retrieve rev '%s' from %s", u.Rev, source.Redact(u.Name))
	}
	return nil
}

func (u *update) deleteGoneTags(w host.Writer) error {
	if u.goneTags == nil {
		return nil
	}
	u.changes.Set("deleted_tags", value.ListOf(u.goneTags))
	err := u.repo.do(w, append([]string{"tag", "--delete", "--"}, u.goneTags...)...)
	return u.note(err, "The following tags were removed from the local checkout: %s", strings.Join(u.goneTags, ", "))
}

func (u *update) switchBranch(w host.Writer) error {
	switch {
	case !u.switching:
		return nil
	case u.base == "":
		const done = "New branch '%s' was checked out, with %s as a starting point"
		return u.note(u.createBranch(w), done, u.Branch, u.goal.label)
	}
	return u.note(u.repo.checkout(w, u.ForceCheckout, u.Branch), "'%s' was checked out", u.Branch)
}

// move brings the branch that is checked out to the goal.
func (u *update) move(w host.Writer, forced bool) error {
	if u.dirty {
		if err := u.note(u.repo.do(w, "reset", "--hard"), "Uncommitted changes were discarded"); err != nil {
			return err
		}
	}
	tree, err := u.repo.worktree()
	isPinned := u.goal.kind == remoteTag || u.goal.kind == plainCommit
	switch {
	case err != nil:
		return err
	case forced:
		return u.hardReset(w)
	case u.goal.isAt(tree.head):
		return nil
	case tree.branch == detachedHead && !isPinned:
		return errors.New("Unable to fast-forward, HEAD is detached")
	}
	// Unlike a reset, a merge stops at an untracked file in its way.
	err = u.repo.do(w, "merge", "--ff-only", "--no-overwrite-ignore", u.goal.commit)
	switch {
	case err != nil && u.mayReset() && strings.Contains(err.Error(), "untracked"):
		return u.hardReset(w)
	case isPinned:
		return u.note(err, "Repository was reset to %s (fast-forward)", u.Rev)
	}
	return u.note(err, "Repository was fast-forwarded to %s", u.goal.label)
}

func (u *update) hardReset(w host.Writer) error {
	u.changes.Set("forced update", true)
	return u.note(u.repo.do(w, "reset", "--hard", u.goal.commit), "Repository was hard-reset to %s", u.goal.label)
}
