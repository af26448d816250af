package git

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/tool"
)

func init() {
	states.RegisterFunction("git.version", "Returns git's version.", version)
	states.RegisterFunction("git.status", "Lists the modified, new, deleted and untracked files of a clone.", status)
	states.RegisterFunction("git.current_branch", "Returns the branch that is checked out.", currentBranch)
	states.RegisterFunction("git.revision", "Returns the commit that a revision names.", revision)
	states.RegisterFunction("git.rev_parse", "Runs git rev-parse.", revParse)
	states.RegisterFunction("git.describe", "Names a revision after the nearest tag.", describe)
	states.RegisterFunction("git.list_branches", "Lists the local branches, or those of the remotes.", listBranches)
	states.RegisterFunction("git.list_tags", "Lists the tags.", listTags)
	states.RegisterFunction("git.diff", "Returns the differences between commits, the index or files.", diff)
	states.RegisterFunction("git.merge_base", "Returns the common ancestor of commits.", mergeBase)
	states.RegisterFunction("git.merge_tree", "Shows what merging two commits would give.", mergeTree)
}

func version(env *states.Env, a *struct{ Versioninfo bool }) (any, error) {
	out, err := repository{env: env}.output("--version")
	number, _, _ := strings.Cut(strings.TrimPrefix(out, "git version "), " ")
	if !a.Versioninfo {
		return number, err
	}
	parts := value.NewList()
	for part := range strings.SplitSeq(number, ".") {
		if n, err := strconv.Atoi(part); err == nil {
			parts.Append(n)
		} else {
			parts.Append(part)
		}
	}
	return parts, err
}

func status(env *states.Env, a *folderArgs) (any, error) {
	out, err := a.ask(env, a.Cwd, "status", "-z", "--porcelain", "--no-renames")
	names := map[string]string{"M": "modified", "A": "new", "D": "deleted", "??": "untracked"}
	byState := value.NewDict()
	for entry := range strings.SplitSeq(out, "\x00") {
		if len(entry) > 3 {
			code := strings.TrimSpace(entry[:2])
			appendTo(byState, cmp.Or(names[code], code), entry[3:])
		}
	}
	return byState, err
}

func currentBranch(env *states.Env, a *folderArgs) (any, error) {
	return a.ask(env, a.Cwd, "rev-parse", "--abbrev-ref", "HEAD")
}

type revisionArgs struct {
	Folder
	Rev   string `default:"HEAD"`
	Short bool
	Flags
}

func revision(env *states.Env, a *revisionArgs) (any, error) {
	return a.ask(env, a.Cwd, "rev-parse", append(tool.FlagIf(a.Short, "--short"), a.Rev)...)
}

func revParse(env *states.Env, a *revArgs) (any, error) {
	return a.ask(env, a.Cwd, "rev-parse", given(a.Rev)...)
}

func describe(env *states.Env, a *revArgs) (any, error) {
	return a.ask(env, a.Cwd, "describe", "--always", cmp.Or(a.Rev, "HEAD"))
}

type branchesArgs struct {
	Folder
	Remote bool
	Flags
}

func listBranches(env *states.Env, a *branchesArgs) (any, error) {
	if a.Remote {
		return a.in(env, a.Cwd).refNames(remotePrefix)
	}
	return a.in(env, a.Cwd).refNames(branchPrefix)
}

func listTags(env *states.Env, a *folderArgs) (any, error) {
	return a.in(env, a.Cwd).refNames(tagPrefix)
}

func (r repository) refNames(prefix string) (*value.List, error) {
	out, err := r.output("for-each-ref", "--format=%(refname:strip=2)", prefix)
	return value.ListOf(strings.Fields(out)), err
}

type diffArgs struct {
	Folder
	Item1 string `arg:"item1"`
	Item2 string `arg:"item2"`
	Flags
	NoIndex bool
	Cached  bool
	Paths   any
}

func diff(env *states.Env, a *diffArgs) (any, error) {
	operands := given(a.Item1, a.Item2)
	switch {
	case a.NoIndex && a.Cached:
		return nil, errors.New("The 'no_index' and 'cached' options cannot be used together")
	case a.NoIndex:
		operands = []string{"--no-index"}
	case a.Cached:
		operands = given("--cached", a.Item1)
	}
	operands = slices.Concat(operands, tool.FlagIf(a.Paths != nil, "--"), tool.CommaList(a.Paths))
	exit, err := a.exec(env, env.Host.Ask, invocation{cwd: a.Cwd, verb: "diff", operands: operands})
	if a.NoIndex && exit.Code == 1 && exit.Stderr == "" { // the files differ
		err = nil
	}
	return exit.Stdout, err
}

type mergeBaseArgs struct {
	Folder
	Refs        any
	Octopus     bool
	IsAncestor  bool
	Independent bool
	ForkPoint   string
	Flags
	All bool
}

// mergeBase leaves it to git to refuse options that do not go together.
func mergeBase(env *states.Env, a *mergeBaseArgs) (any, error) {
	operands := slices.Concat(
		tool.FlagIf(a.All, "--all"),
		tool.FlagIf(a.Octopus, "--octopus"),
		tool.FlagIf(a.IsAncestor, "--is-ancestor"),
		tool.FlagIf(a.Independent, "--independent"),
		option("--fork-point", a.ForkPoint),
		tool.CommaList(a.Refs),
	)
	exit, err := a.exec(env, env.Host.Ask, invocation{cwd: a.Cwd, verb: "merge-base", operands: operands})
	switch {
	case a.IsAncestor && exit.Code == 1:
		return false, nil
	case a.IsAncestor:
		return true, err
	case a.All:
		return value.ListOf(strings.Fields(exit.Stdout)), err
	}
	first, _, _ := strings.Cut(exit.Stdout, "\n")
	return first, err
}

type mergeTreeArgs struct {
	Folder
	Ref1 string `arg:"ref1,required"`
	Ref2 string `arg:"ref2,required"`
	Base string
	Flags
}

func mergeTree(env *states.Env, a *mergeTreeArgs) (any, error) {
	if a.Base == "" {
		a.Base = a.in(env, a.Cwd).ask("merge-base", a.Ref1, a.Ref2)
	}
	if a.Base == "" {
		return nil, fmt.Errorf("Unable to determine merge base for %s and %s", a.Ref1, a.Ref2)
	}
	return a.ask(env, a.Cwd, "merge-tree", a.Base, a.Ref1, a.Ref2)
}
