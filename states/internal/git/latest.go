package git

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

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
		Name:    "git.latest",
		Doc:     "Keeps a clone at the newest commit of a remote's revision.",
		Check:   checkLatest,
		Manages: func(_ *states.Env, a *latestArgs) states.Managed { return a.manages(a.Target) },
	})
}

// revKind is what the rev argument turned out to name.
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
	refs    map[string]string // the remote's
	goal    goal
	done    steps
	changes *value.Dict
}

func (a *latestArgs) validate() error {
	a.Bare = a.Bare || a.Mirror
	_, isFlag := a.ForceReset.(bool)
	switch {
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
	s := &syncing{latestArgs: a, repo: a.at(env, a.Target), changes: value.NewDict()}
	hasClone := !a.Bare && s.repo.has(".git")
	var found survey
	var reading sync.WaitGroup
	if hasClone {
		reading.Go(func() { found = s.repo.survey(a.Remote) })
	}
	s.refs, err = s.repo.remoteRefs(a.Name)
	reading.Wait()
	if err != nil {
		return plan, fmt.Errorf("Failed to check remote refs: %w", err)
	}
	if err := s.findGoal(); err != nil {
		return plan, err
	}
	switch {
	case a.Bare && s.repo.has("refs"):
		return s.planBare(), nil
	case hasClone:
		return s.planUpdate(found)
	}
	return s.planClone()
}

func isCommitID(rev string) bool {
	return len(rev) <= 64 && strings.Trim(strings.ToLower(rev), "0123456789abcdef") == ""
}

func (s *syncing) findGoal() error {
	head := s.refs["HEAD"]
	branch := s.refs[branchPrefix+s.Rev]
	tag := taggedCommit(s.refs, s.Rev)
	upstream := s.Remote + "/" + s.Rev
	switch {
	case s.Rev == "HEAD" && head == "" && len(s.refs) > 0 && !s.Bare:
		return errors.New("The remote's HEAD names no branch that exists. Set 'rev' to the branch to check out")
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
		return errors.New("When 'depth' is used, " +
			"'rev' must be set to the name of a branch or tag on the remote repository")
	}
	return nil
}

const wouldBeMade = "Changes that would be made"

func (s *syncing) upToDate() string { return "Repository " + s.Target + " is up-to-date" }

// applying does the work, and reports how far they moved HEAD.
func (s *syncing) applying(work func(host.Writer) error) func(host.Writer) (states.Result, error) {
	return func(w host.Writer) (states.Result, error) {
		before := s.repo.commit("HEAD")
		err := work(w)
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
		comment = fmt.Sprintf("Target directory %[1]s exists. Since force_clone=True, "+
			"the contents of %[1]s would be deleted, and %s would be cloned into this directory.", s.Target, shown)
		s.changes.Set("forced clone", true)
	}
	expected := s.changes.Copy()
	expected.Set("new", shown+" => "+s.Target)
	return states.Predict(comment, expected, func(w host.Writer) (states.Result, error) {
		if err := s.repo.clear(w, leftovers); err != nil {
			return states.Result{}, err
		}
		if err := s.clone(w); err != nil {
			return states.Result{Changes: s.changes}, s.done.failed(err)
		}
		if head := s.repo.commit("HEAD"); head != "" {
			s.changes.Set("revision", value.NewDict("old", nil, "new", head))
		}
		return states.Changed(s.changes, "%s", s.done), nil
	}), nil
}

func (s *syncing) clone(w host.Writer) error {
	var flags []string
	form := ""
	if s.Mirror {
		flags = []string{"--mirror"}
		form = " as mirror"
	} else if s.Bare {
		flags = []string{"--bare"}
		form = " as bare repository"
	}
	flags = slices.Concat(flags, tool.FlagIf(s.Remote != "origin", "--origin", s.Remote),
		tool.FlagIf(s.Depth != 0, "--depth", strconv.Itoa(s.Depth), "--branch", s.Rev))
	if err := s.repo.cloneFrom(w, s.Name, flags...); err != nil {
		return err
	}
	s.changes.Set("new", source.Redact(s.Name)+" => "+s.Target)
	s.done.add("%s cloned to %s%s", source.Redact(s.Name), s.Target, form)
	if s.Bare || s.goal.commit == "" {
		return nil
	}
	tree, err := s.repo.worktree()
	if err != nil {
		return err
	}
	if s.Branch != "" && s.Branch != tree.branch {
		const done = "Branch '%s' checked out, with %s as a starting point"
		if err := s.note(s.createBranch(w), done, s.Branch, s.goal.label); err != nil {
			return err
		}
	} else if !s.goal.isAt(tree.head) {
		err := s.repo.do(w, "reset", "--hard", s.goal.commit)
		if err := s.note(err, "Repository was reset to %s", s.goal.label); err != nil {
			return err
		}
	}
	return s.finish(w, true)
}
