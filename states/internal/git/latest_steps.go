package git

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
)

// note tells of a step if it went well, and returns its error.
func (s *syncing) note(err error, format string, words ...any) error {
	if err == nil {
		s.done.add(format, words...)
	}
	return err
}

// movesRemote leaves alone an address that only adds the password, which is how Salt stored it.
func (s *syncing) movesRemote(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || s.HTTPSUser == "" {
		return address != s.Name
	}
	password, _ := parsed.User.Password()
	if parsed.User.Username() == s.HTTPSUser && password == s.HTTPSPass {
		parsed.User = nil
		address = parsed.String()
	}
	return address != s.Name
}

// pointRemote gives the remote, which has that address now, the state's.
func (s *syncing) pointRemote(w host.Writer, address string) error {
	if !s.movesRemote(address) {
		return nil
	}
	shown := source.Redact(s.Name)
	if address == "" {
		s.changes.Set("new", shown+" => "+s.Remote)
		err := s.repo.do(w, "remote", "add", "--", s.Remote, s.Name)
		return s.note(err, "Remote '%s' set to %s", s.Remote, shown)
	}
	err := s.repo.do(w, "remote", "set-url", "--", s.Remote, s.Name)
	return s.note(err, "Remote '%s' changed from %s to %s", s.Remote, source.Redact(address), shown)
}

func (s *syncing) branchRefspec(pattern string) string {
	return branchPrefix + pattern + ":" + remotePrefix + s.Remote + "/" + pattern
}

func tagRefspec(pattern string) string { return "+" + tagPrefix + pattern + ":" + tagPrefix + pattern }

// refspecs say what to fetch. With none, git goes by the remote's settings.
func (s *syncing) refspecs() []string {
	switch {
	case s.Mirror:
		return nil
	case s.FetchTags:
		return []string{s.branchRefspec(s.RefspecBranch), tagRefspec(s.RefspecTag)}
	case s.goal.kind == remoteTag:
		return []string{tagRefspec(s.Rev)}
	case s.Bare:
		return []string{s.branchRefspec(s.RefspecBranch)}
	}
	return nil
}

// fetch says whether any ref moved.
func (s *syncing) fetch(w host.Writer) (bool, error) {
	before, err := s.repo.refs()
	if err != nil {
		return false, err
	}
	args := slices.Concat([]string{"fetch"}, tool.FlagIf(s.ForceFetch, "--force"), []string{s.Remote}, s.refspecs())
	if _, err := s.repo.online(w.Run, s.Name, args...); err != nil {
		return false, fmt.Errorf("Fetch failed. Set 'force_fetch' to True to force the fetch if the failure was due to "+
			"not being able to fast-forward. Output of the fetch command follows:\n\n%w", err)
	}
	after, err := s.repo.refs()
	return !maps.Equal(before, after), err
}

// followBranch adds the goal's branch to those that a shallow clone follows, since it can track no other.
func (s *syncing) followBranch(w host.Writer) error {
	if s.goal.kind != remoteBranch {
		return nil
	}
	followed := s.repo.ask("config", "--get-all", "remote."+s.Remote+".fetch")
	if strings.Contains(followed, branchPrefix+"*:") || strings.Contains(followed, branchPrefix+s.Rev+":") {
		return nil
	}
	return s.repo.do(w, "remote", "set-branches", "--add", s.Remote, s.Rev)
}

func (s *syncing) createBranch(w host.Writer) error {
	if s.goal.kind == remoteBranch {
		return s.repo.checkout(w, s.ForceCheckout, "--track", "-b", s.Branch, remotePrefix+s.goal.upstream)
	}
	return s.repo.checkout(w, s.ForceCheckout, "-b", s.Branch, s.goal.commit)
}

// tracking says how a local branch's upstream must change: git's flag for it, and the words that end the sentence.
func (s *syncing) tracking(refs map[string]ref, branch string) (flag, change string) {
	upstream := refs[branchPrefix+branch].upstream
	switch {
	case s.goal.kind == remoteHead, branch == detachedHead, upstream == s.goal.upstream:
		return "", ""
	case s.goal.upstream == "":
		return "--unset-upstream", "unset"
	case upstream == "":
		return "--set-upstream-to=" + s.goal.upstream, "set to " + s.goal.upstream
	}
	return "--set-upstream-to=" + s.goal.upstream, "updated to " + s.goal.upstream
}

func (s *syncing) track(w host.Writer) error {
	refs, err := s.repo.refs()
	flag, change := s.tracking(refs, s.repo.ask("rev-parse", "--abbrev-ref=loose", "HEAD"))
	if flag == "" || err != nil {
		return err
	}
	return s.note(s.repo.do(w, "branch", flag), "Tracking branch was %s", change)
}

// finish sets the tracking branch and the submodules. Those are the change to report unless HEAD has moved.
func (s *syncing) finish(w host.Writer, headMoved bool) error {
	if err := s.track(w); err != nil || !s.Submodules {
		return err
	}
	updated, err := s.repo.updateSubmodules(w, s.Name)
	if len(updated) > 0 && !headMoved {
		s.done.add("Submodules were updated")
		s.changes.Set("submodules", value.ListOf(updated))
	}
	return err
}
