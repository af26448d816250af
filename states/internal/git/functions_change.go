package git

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/tool"
)

func init() {
	states.RegisterAction("git.add", "Adds a file to the index.", onFile("add --verbose"))
	states.RegisterAction("git.rm", "Removes a file from the index and the disk.", onFile("rm"))
	states.RegisterAction("git.archive", "Writes the files of a revision to a tar or zip archive.", archive)
	states.RegisterAction("git.branch", "Runs git branch.", branch)
	states.RegisterAction("git.checkout", "Runs git checkout.", checkout)
	states.RegisterAction("git.commit", "Commits what is in the index, or one file.", commit)
	states.RegisterAction("git.discard_local_changes", "Discards the edits that are not in the index.", discard)
	states.RegisterAction("git.merge", "Runs git merge.", merge)
	states.RegisterAction("git.rebase", "Runs git rebase.", rebase)
	states.RegisterAction("git.reset", "Runs git reset.", inFolder("reset"))
	states.RegisterAction("git.stash", "Runs git stash.", stash)
	states.RegisterAction("git.submodule", "Runs git submodule.", submodule)
	states.RegisterAction("git.symbolic_ref", "Returns or sets what a symbolic ref names.", symbolicRef)
	states.RegisterAction("git.tag", "Makes or deletes a tag.", tag)
}

type fileArgs struct {
	Folder
	Filename string `arg:",required"`
	Flags
}

func onFile(verb string) func(*states.Env, host.Writer, *fileArgs) (any, error) {
	return func(env *states.Env, w host.Writer, a *fileArgs) (any, error) {
		return a.do(env, w, a.Cwd, verb, "--", a.Filename)
	}
}

func inFolder(verb string) func(*states.Env, host.Writer, *folderArgs) (any, error) {
	return func(env *states.Env, w host.Writer, a *folderArgs) (any, error) { return a.do(env, w, a.Cwd, verb) }
}

type archiveArgs struct {
	Folder
	Output string `arg:",required"`
	Rev    string `default:"HEAD"`
	Prefix *string
	Flags
	Format string
}

func archive(env *states.Env, w host.Writer, a *archiveArgs) (any, error) {
	prefix := filepath.Base(a.Cwd) + "/"
	if a.Prefix != nil {
		prefix = *a.Prefix
	}
	operands := slices.Concat(option("--prefix", prefix), option("--format", a.Format))
	_, err := a.do(env, w, a.Cwd, "archive", append(operands, "--output", home.Expand(env, a.Output), a.Rev)...)
	return true, err
}

type branchArgs struct {
	Folder
	Name string
	Flags
}

func branch(env *states.Env, w host.Writer, a *branchArgs) (any, error) {
	_, err := a.do(env, w, a.Cwd, "branch", given(a.Name)...)
	return true, err
}

type checkoutArgs struct {
	Folder
	Rev   string
	Force bool
	Flags
}

func checkout(env *states.Env, w host.Writer, a *checkoutArgs) (any, error) {
	return a.tell(env, w, a.Cwd, "checkout", append(tool.FlagIf(a.Force, "--force"), given(a.Rev)...)...)
}

type commitArgs struct {
	Folder
	Message string `arg:",required"`
	Flags
	Filename string
}

func commit(env *states.Env, w host.Writer, a *commitArgs) (any, error) {
	return a.do(env, w, a.Cwd, "commit", append([]string{"-m", a.Message}, option("--", a.Filename)...)...)
}

type discardArgs struct {
	Folder
	Path string `default:"."`
	Flags
}

func discard(env *states.Env, w host.Writer, a *discardArgs) (any, error) {
	return a.tell(env, w, a.Cwd, "checkout", "--", a.Path)
}

func merge(env *states.Env, w host.Writer, a *revArgs) (any, error) {
	return a.do(env, w, a.Cwd, "merge", given(a.Rev)...)
}

func rebase(env *states.Env, w host.Writer, a *revArgs) (any, error) {
	if a.hasOption("-i", "--interactive") {
		return nil, errors.New("Interactive rebases are not supported")
	}
	revisions, err := host.Split(cmp.Or(a.Rev, "master"))
	if err != nil {
		return nil, err
	}
	return a.do(env, w, a.Cwd, "rebase", revisions...)
}

func (f *Flags) hasOption(spellings ...string) bool {
	opts, _ := words(f.Opts) // opts that do not split are refused when git is to run
	return slices.ContainsFunc(opts, func(opt string) bool { return slices.Contains(spellings, opt) })
}

type stashArgs struct {
	Folder
	Action string `default:"save"`
	Flags
}

func stash(env *states.Env, w host.Writer, a *stashArgs) (any, error) {
	return a.do(env, w, a.Cwd, "stash "+a.Action)
}

type submoduleArgs struct {
	Folder
	Command string `arg:",required"`
	Flags
}

func submodule(env *states.Env, w host.Writer, a *submoduleArgs) (any, error) {
	return a.do(env, w, a.Cwd, "submodule "+a.Command)
}

type symbolicRefArgs struct {
	Folder
	Ref   string `arg:",required"`
	Value string
	Flags
}

func symbolicRef(env *states.Env, w host.Writer, a *symbolicRefArgs) (any, error) {
	return a.do(env, w, a.Cwd, "symbolic-ref", given(a.Ref, a.Value)...)
}

type tagArgs struct {
	Folder
	Name    string `arg:",required"`
	Ref     string `default:"HEAD"`
	Message string
	Flags
}

func tag(env *states.Env, w host.Writer, a *tagArgs) (any, error) {
	if a.hasOption("-d", "--delete") {
		return a.tell(env, w, a.Cwd, "tag", a.Name)
	}
	return a.tell(env, w, a.Cwd, "tag", append(option("--message", a.Message), a.Name, a.Ref)...)
}
