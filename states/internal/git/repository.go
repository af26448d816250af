package git

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"formula/states/host"
)

const (
	branchPrefix = "refs/heads/"
	remotePrefix = "refs/remotes/"
	tagPrefix    = "refs/tags/"
	// detachedHead stands for the branch when none is checked out.
	detachedHead = "HEAD"
)

func (r repository) commit(rev string) string {
	return r.ask("rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
}

func (r repository) isAncestor(older, newer string) bool {
	_, err := r.output("merge-base", "--is-ancestor", older, newer)
	return err == nil
}

// worktree is what is checked out. Before the first commit, head and branch are "".
type worktree struct {
	head   string
	branch string
	dirty  bool // tracked files have uncommitted changes
}

// worktree leaves submodules out: no reset or merge touches what is in them, so none would clear their changes.
func (r repository) worktree() (worktree, error) {
	out, err := r.output("status", "--porcelain=v2", "--branch", "--untracked-files=no", "--ignore-submodules=all")
	var tree worktree
	for line := range strings.SplitSeq(out, "\n") {
		header, text, _ := strings.Cut(strings.TrimPrefix(line, "# "), " ")
		switch {
		case !strings.HasPrefix(line, "# "):
			tree.dirty = true
		case header == "branch.oid" && text == "(initial)":
			return worktree{}, err
		case header == "branch.oid":
			tree.head = text
		case header == "branch.head" && text == "(detached)":
			tree.branch = detachedHead
		case header == "branch.head":
			tree.branch = text
		}
	}
	return tree, err
}

// ref is a local branch, a remote's branch or a tag.
type ref struct {
	commit   string
	upstream string // what a local branch tracks, such as origin/main
}

// refs returns the repository's refs by their full names.
func (r repository) refs() (map[string]ref, error) {
	out, err := r.output("for-each-ref", "--format=%(refname) %(objectname) %(*objectname) %(upstream) .")
	refs := map[string]ref{}
	for line := range strings.SplitSeq(out, "\n") {
		fields := strings.Split(line, " ")
		if len(fields) == 5 {
			refs[fields[0]] = ref{cmp.Or(fields[2], fields[1]), strings.TrimPrefix(fields[3], remotePrefix)}
		}
	}
	return refs, err
}

// remoteRefs gives the object that each of the remote's refs names.
func (r repository) remoteRefs(address string, flags ...string) (map[string]string, error) {
	r.dir = ""
	exit, err := r.online(r.env.Host.Ask, address, slices.Concat([]string{"ls-remote"}, flags, []string{"--", address})...)
	return parseRemoteRefs(exit.Stdout), err
}

func parseRemoteRefs(listing string) map[string]string {
	refs := map[string]string{}
	for line := range strings.SplitSeq(listing, "\n") {
		if object, name, ok := strings.Cut(line, "\t"); ok {
			refs[name] = object
		}
	}
	return refs
}

// taggedCommit is the commit of a remote's tag, or "". An annotated tag is an object of its own, listed beside it.
func taggedCommit(remoteRefs map[string]string, tag string) string {
	return cmp.Or(remoteRefs[tagPrefix+tag+"^{}"], remoteRefs[tagPrefix+tag])
}

func (r repository) address(remote string) string {
	return r.ask("config", "--get", "remote."+remote+".url")
}

func (r repository) cloneFrom(w host.Writer, address string, flags ...string) error {
	args := slices.Concat([]string{"clone"}, flags, []string{"--", address, r.dir})
	r.dir = ""
	if _, err := r.online(w.Run, address, args...); err != nil {
		return fmt.Errorf("Clone failed: %w", err)
	}
	return nil
}

func (r repository) has(name string) bool {
	_, err := r.env.Host.Stat(filepath.Join(r.dir, name))
	return err == nil
}

// leftovers lists what is in a folder that is to hold a new repository. Unless forced, any is an error.
func (r repository) leftovers(force bool, option string) ([]fs.DirEntry, error) {
	entries, err := r.env.Host.ReadDir(r.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil || len(entries) == 0 || force {
		return entries, err
	}
	problem := fmt.Sprintf("Target '%s' exists, is non-empty and is not a git repository", r.dir)
	if option != "" {
		problem += ". Set the '" + option + "' option to True to remove this directory's contents and proceed"
	}
	return nil, errors.New(problem)
}

func (r repository) clear(w host.Writer, entries []fs.DirEntry) error {
	for _, entry := range entries {
		if err := w.RemoveAll(filepath.Join(r.dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// checkNames refuses what git would take for an option, and a target that is not absolute.
func checkNames(target string, names ...string) error {
	if !filepath.IsAbs(target) {
		return fmt.Errorf("target '%s' is not an absolute path", target)
	}
	for _, name := range names {
		if strings.HasPrefix(name, "-") {
			return fmt.Errorf("'%s' cannot name a revision, branch or remote", name)
		}
	}
	return nil
}
