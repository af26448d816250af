package git

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
)

type latestArgs struct {
	Name          string `arg:",required"`
	Target        string `arg:",required"`
	Rev           string `default:"HEAD"`
	Branch        string
	UpdateHead    bool `default:"true"`
	ForceCheckout bool
	ForceClone    bool
	ForceFetch    bool
	ForceReset    any `default:"false"`
	Submodules    bool
	Bare          bool
	Mirror        bool
	Remote        string `default:"origin"`
	FetchTags     bool   `default:"true"`
	SyncTags      bool   `default:"true"`
	Depth         int
	RefspecBranch string `default:"*"`
	RefspecTag    string `default:"*"`
	Access
}

func init() {
	states.Register(states.Spec[latestArgs]{
		Name: "git.latest", Doc: "Keeps a clone at the newest commit of a remote's revision.", Check: checkLatest,
	})
}

type revKind int

const (
	remoteHead revKind = iota
	remoteBranch
	remoteTag
	plainCommit
)

// goal is where the remote says that the rev is.
type goal struct {
	kind     revKind
	commit   string // abbreviated if the state abbreviates it; "" for an empty remote
	upstream string // the branch to track, for a remoteBranch
	label    string
}

func (g goal) isAt(commit string) bool { return strings.HasPrefix(commit, g.commit) }

// syncing is one git.latest state under way.
type syncing struct {
	*latestArgs
	repo    repository
	refs    map[string]string
	goal    goal
	done    story
	changes *value.Dict
}

func (a *latestArgs) validate() error {
	a.Bare = a.Bare || a.Mirror
	switch _, isFlag := a.ForceReset.(bool); {
	case a.Remote == "":
		return errors.New("'remote' argument is required")
	case a.Rev == "":
		return errors.New("'' is not a valid value for the 'rev' argument")
	case !isFlag && !value.Equal(a.ForceReset, "remote-changes"):
		return errors.New("'force_reset' must be one of True, False, or 'remote-changes'")
	case a.Bare && a.Rev != "HEAD":
		return errors.New("'rev' is not compatible with the 'mirror' and 'bare' arguments")
	}
	return checkNames(a.Target, a.Rev, a.Branch, a.Remote)
}

func checkLatest(env *states.Env, a *latestArgs) (plan states.Plan, err error) {
	if err := a.validate(); err != nil {
		return plan, err
	}
	s := &syncing{latestArgs: a, repo: repository{env, a.Target, a.Access}, changes: value.NewDict()}
	if s.refs, err = (repository{env, "", a.Access}).remoteRefs(a.Name); err != nil {
		return plan, fmt.Errorf("Failed to check remote refs: %w", err)
	}
	if err := s.findGoal(); err != nil {
		return plan, err
	}
	switch {
	case a.Bare && s.repo.has("refs"):
		plan = states.Settled("%s", story{"Bare repository at " + a.Target + " would be fetched"}.after(s.upToDate(), wouldBeMade))
		plan.Apply = s.applying(s.fetchBare)
		return plan, nil
	case !a.Bare && s.repo.has(".git"):
		return s.planUpdate()
	}
	return s.planClone()
}

func isCommitID(rev string) bool {
	return len(rev) <= 64 && strings.Trim(strings.ToLower(rev), "0123456789abcdef") == ""
}

func (s *syncing) findGoal() error {
	head, branch, tag := s.refs["HEAD"], s.refs["refs/heads/"+s.Rev], s.refs["refs/tags/"+s.Rev]
	if annotated, ok := s.refs["refs/tags/"+s.Rev+"^{}"]; ok {
		tag = annotated
	}
	switch upstream := s.Remote + "/" + s.Rev; {
	case s.Rev == "HEAD":
		s.goal = goal{kind: remoteHead, commit: head, label: "remote HEAD (" + short(head) + ")"}
	case branch != "":
		s.goal = goal{kind: remoteBranch, commit: branch, upstream: upstream, label: upstream + " (" + short(branch) + ")"}
	case tag != "":
		s.goal = goal{kind: remoteTag, commit: tag, label: s.Rev + " (" + short(tag) + ")"}
	case isCommitID(s.Rev):
		s.goal = goal{kind: plainCommit, commit: strings.ToLower(s.Rev), label: short(strings.ToLower(s.Rev))}
	default:
		return fmt.Errorf("No revision matching '%s' exists in the remote repository", s.Rev)
	}
	if s.Depth != 0 && s.goal.kind != remoteBranch && s.goal.kind != remoteTag {
		return errors.New("When 'depth' is used, 'rev' must be set to the name of a branch or tag on the remote repository")
	}
	return nil
}

const wouldBeMade = "Changes that would be made"

func (s *syncing) upToDate() string { return "Repository " + s.Target + " is up-to-date" }

// applying runs steps, and reports how far they moved HEAD.
func (s *syncing) applying(steps func() error) func(host.Writer) (states.Result, error) {
	return func(host.Writer) (states.Result, error) {
		before := s.repo.commit("HEAD")
		err := steps()
		comment := s.done.after(s.upToDate(), "Changes made")
		if after := s.repo.commit("HEAD"); after != before && after != "" {
			comment = s.done.String()
			s.changes.Set("revision", value.NewDict("old", orNone(before), "new", after))
		}
		return states.Changed(s.changes, "%s", comment), s.done.failed(err)
	}
}

func (s *syncing) planClone() (states.Plan, error) {
	leftovers, err := s.repo.leftovers(s.ForceClone, "force_clone")
	if err != nil {
		return states.Plan{}, err
	}
	shown := source.Redact(s.Name)
	comment := fmt.Sprintf("Repository %s would be cloned to %s", shown, s.Target)
	if s.ForceClone && s.repo.has(".") {
		comment = fmt.Sprintf("Target directory %[1]s exists. Since force_clone=True, the contents of %[1]s would be deleted, "+
			"and %s would be cloned into this directory.", s.Target, shown)
		s.changes.Set("forced clone", true)
	}
	expected := s.changes.Copy()
	expected.Set("new", shown+" => "+s.Target)
	return states.Predict(comment, expected, func(w host.Writer) (states.Result, error) {
		if err := s.repo.clear(w, leftovers); err != nil {
			return states.Result{}, err
		}
		if err := s.clone(); err != nil {
			return states.Result{Changes: s.changes}, s.done.failed(err)
		}
		if head := s.repo.commit("HEAD"); head != "" {
			s.changes.Set("revision", value.NewDict("old", nil, "new", head))
		}
		return states.Changed(s.changes, "%s", s.done), nil
	}), nil
}

func (s *syncing) clone() error {
	var flags []string
	form := ""
	if s.Mirror {
		flags, form = []string{"--mirror"}, " as mirror"
	} else if s.Bare {
		flags, form = []string{"--bare"}, " as bare repository"
	}
	flags = slices.Concat(flags, tool.FlagIf(s.Remote != "origin", "--origin", s.Remote),
		tool.FlagIf(s.Depth != 0, "--depth", strconv.Itoa(s.Depth), "--branch", s.Rev))
	if err := s.repo.cloneFrom(s.Name, flags...); err != nil {
		return err
	}
	s.changes.Set("new", source.Redact(s.Name)+" => "+s.Target)
	s.done.add("%s cloned to %s%s", source.Redact(s.Name), s.Target, form)
	if s.Bare || s.goal.commit == "" {
		return nil
	}
	if s.Branch != "" && s.Branch != s.repo.branch() {
		if err := s.step(s.newBranch(), "Branch '%s' checked out, with %s as a starting point", s.Branch, s.goal.label); err != nil {
			return err
		}
	}
	if !s.goal.isAt(s.repo.commit("HEAD")) {
		if err := s.step([]string{"reset", "--hard", s.goal.commit}, "Repository was reset to %s", s.goal.label); err != nil {
			return err
		}
	}
	return s.finish()
}

// step runs git, and tells of it if that went well.
func (s *syncing) step(args []string, format string, words ...any) error {
	_, err := s.repo.git(args...)
	if err == nil {
		s.done.add(format, words...)
	}
	return err
}

func (s *syncing) newBranch() []string {
	if s.goal.kind == remoteBranch {
		return []string{"checkout", "--track", "-b", s.Branch, "refs/remotes/" + s.goal.upstream}
	}
	return []string{"checkout", "-b", s.Branch, s.goal.commit}
}

// tracking says how a local branch's upstream must change: git's flag for it, and the words that end the sentence.
func (s *syncing) tracking(branch string) (flag, change string) {
	switch upstream := s.repo.ask("rev-parse", "--abbrev-ref", branch+"@{upstream}"); {
	case s.goal.kind == remoteHead || upstream == s.goal.upstream:
		return "", ""
	case s.goal.upstream == "":
		return "--unset-upstream", "unset"
	case upstream == "":
		return "--set-upstream-to=" + s.goal.upstream, "set to " + s.goal.upstream
	}
	return "--set-upstream-to=" + s.goal.upstream, "updated to " + s.goal.upstream
}

func (s *syncing) track() error {
	if flag, change := s.tracking(""); flag != "" {
		return s.step([]string{"branch", flag}, "Tracking branch was %s", change)
	}
	return nil
}

func (s *syncing) finish() error {
	if err := s.track(); err != nil || !s.Submodules {
		return err
	}
	return s.repo.updateSubmodules(s.Name)
}

// fetch says whether any ref moved.
func (s *syncing) fetch() (bool, error) {
	refspecs := tool.FlagIf(s.FetchTags,
		fmt.Sprintf("refs/heads/%[1]s:refs/remotes/%s/%[1]s", s.RefspecBranch, s.Remote), fmt.Sprintf("+refs/tags/%[1]s:refs/tags/%[1]s", s.RefspecTag))
	before := s.repo.ask("for-each-ref")
	if _, err := s.repo.online(s.Name, slices.Concat([]string{"fetch"}, tool.FlagIf(s.ForceFetch, "--force"), []string{s.Remote}, refspecs)...); err != nil {
		return false, fmt.Errorf("Fetch failed. Set 'force_fetch' to True to force the fetch if the failure was due to not being able to "+
			"fast-forward. Output of the fetch command follows:\n\n%w", err)
	}
	return before != s.repo.ask("for-each-ref"), nil
}

func (s *syncing) fetchBare() error {
	moved, err := s.fetch()
	if moved {
		s.done.add("Bare repository at %s was fetched, resulting in updated refs", s.Target)
	} else if err == nil {
		s.done.add("Bare repository at %s was fetched", s.Target)
	}
	return err
}
