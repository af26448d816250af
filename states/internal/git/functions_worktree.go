package git

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/tool"
)

func init() {
	states.RegisterFunction("git.is_worktree", "Says whether a folder is in a worktree that was added to a clone.",
		func(env *states.Env, a *folderArgs) (any, error) { return a.in(env, a.Cwd).isAddedWorktree(), nil })
	states.RegisterFunction("git.list_worktrees", "Describes the worktrees of a clone.", listWorktrees)
	states.RegisterAction("git.worktree_add", "Adds a worktree to a clone.", worktreeAdd)
	states.RegisterAction("git.worktree_prune", "Forgets the worktrees whose folders are gone.", worktreePrune)
	states.RegisterAction("git.worktree_rm", "Removes the folder of a worktree.", worktreeRemove)
}

func (r repository) isAddedWorktree() bool {
	folders := strings.Split(r.ask("rev-parse", "--is-inside-work-tree", "--absolute-git-dir"), "\n")
	return len(folders) == 2 && folders[0] == "true" && filepath.Base(filepath.Dir(folders[1])) == "worktrees"
}

type worktreesArgs struct {
	Folder
	Stale bool
	Flags
	All bool
}

func listWorktrees(env *states.Env, a *worktreesArgs) (any, error) {
	if a.All && a.Stale {
		return nil, errors.New("'all' and 'stale' cannot both be set to True")
	}
	repo := a.in(env, a.Cwd)
	out, err := repo.output("worktree", "list", "--porcelain")
	found := value.NewDict()
	for paragraph := range strings.SplitSeq(out, "\n\n") {
		fields := map[string]string{}
		for line := range strings.SplitSeq(paragraph, "\n") {
			label, text, _ := strings.Cut(line, " ")
			fields[label] = text
		}
		_, missing := env.Host.Stat(fields["worktree"])
		isStale := missing != nil
		if fields["HEAD"] == "" || !a.All && isStale != a.Stale {
			continue
		}
		branch := strings.TrimPrefix(fields["branch"], branchPrefix)
		about := value.NewDict("stale", isStale, "HEAD", fields["HEAD"], "detached", branch == "", "branch", orNone(branch))
		if branch == "" {
			for tag := range strings.FieldsSeq(repo.ask("tag", "--points-at", fields["HEAD"])) {
				appendTo(about, "tags", tag)
			}
		}
		found.Set(fields["worktree"], about)
	}
	return found, err
}

type worktreeAddArgs struct {
	Folder
	WorktreePath string `arg:",required"`
	Ref          string
	ResetBranch  bool
	Force        bool
	Detach       bool
	Flags
	Branch string
}

func worktreeAdd(env *states.Env, w host.Writer, a *worktreeAddArgs) (any, error) {
	path := home.Expand(env, a.WorktreePath)
	flags := []string{"-b", cmp.Or(a.Branch, filepath.Base(path))}
	switch {
	case a.Detach && a.Branch != "":
		return nil, errors.New("Only one of 'branch' and 'detach' is allowed")
	case a.Detach:
		flags = []string{"--detach"}
	case a.ResetBranch:
		flags[0] = "-B"
	}
	operands := slices.Concat(flags, tool.FlagIf(a.Force, "--force"), given(path, a.Ref))
	return a.tell(env, w, a.Cwd, "worktree add", operands...)
}

type pruneArgs struct {
	Folder
	DryRun  bool
	Verbose bool `default:"true"`
	Expire  string
	Flags
}

func worktreePrune(env *states.Env, w host.Writer, a *pruneArgs) (any, error) {
	flags := slices.Concat(
		tool.FlagIf(a.DryRun, "--dry-run"),
		tool.FlagIf(a.Verbose, "--verbose"),
		option("--expire", a.Expire),
	)
	return a.tell(env, w, a.Cwd, "worktree prune", flags...)
}

func worktreeRemove(env *states.Env, w host.Writer, a *folderArgs) (any, error) {
	repo := a.in(env, a.Cwd)
	switch {
	case !repo.has("."):
		return nil, errors.New(repo.dir + " does not exist")
	case !repo.isAddedWorktree():
		return nil, errors.New(repo.dir + " is not a git worktree")
	}
	return true, w.RemoveAll(repo.dir)
}
