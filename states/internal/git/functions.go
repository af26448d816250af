package git

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
)

// Flags are the arguments that pass straight to git.
type Flags struct {
	Opts    any
	GitOpts any
	Access
	IgnoreRetcode bind.Ignored
	Saltenv       bind.Ignored
}

type folderArgs struct {
	Cwd string `arg:",required"`
	Flags
}

type revArgs struct {
	Cwd          string `arg:",required"`
	Rev          string
	Force, Short bool
	Flags
}

type remoteArgs struct {
	Cwd    string `arg:",required"`
	Remote string
	Force  bool
	Flags
	RedactAuth bool `default:"true"`
}

type cloneArgs struct {
	Cwd  string `arg:",required"`
	URL  string `arg:"url,required"`
	Name string
	Flags
}

type refsArgs struct {
	URL         string `arg:"url,required"`
	Heads, Tags bool
	Flags
}

func init() {
	states.RegisterFunction("git.version", "Returns git's version.", func(env *states.Env, _ *states.NoArgs) (any, error) {
		out, err := repository{env: env}.git("--version")
		return strings.TrimPrefix(out, "git version "), err
	})
	states.RegisterFunction("git.clone", "Clones a repository.", clone)
	states.RegisterFunction("git.remote_refs", "Returns the commit of each of a remote's refs.", remoteRefs)
	states.RegisterFunction("git.status", "Lists the modified, new, deleted and untracked files of a clone.", status)
	states.RegisterFunction("git.remotes", "Returns the addresses of each remote.",
		func(env *states.Env, a *remoteArgs) (any, error) { return remotes(env, a) })
	states.RegisterFunction("git.remote_get", "Returns the addresses of one remote.", func(env *states.Env, a *remoteArgs) (any, error) {
		all, err := remotes(env, a)
		if found := all.Child(cmp.Or(a.Remote, "origin")); found != nil || err != nil {
			return found, err
		}
		return nil, errors.New("Remote '" + cmp.Or(a.Remote, "origin") + "' not present in git checkout located at " + a.Cwd)
	})
	states.RegisterFunction("git.current_branch", "Returns the branch that is checked out.", func(env *states.Env, a *folderArgs) (any, error) {
		return a.run(env, a.Cwd, "rev-parse", "--abbrev-ref", "HEAD")
	})
	states.RegisterFunction("git.revision", "Returns the commit that a revision names.", func(env *states.Env, a *revArgs) (any, error) {
		return a.run(env, a.Cwd, "rev-parse", append(tool.FlagIf(a.Short, "--short"), cmp.Or(a.Rev, "HEAD"))...)
	})
	states.RegisterFunction("git.rev_parse", "Runs git rev-parse.", func(env *states.Env, a *revArgs) (any, error) {
		return a.run(env, a.Cwd, "rev-parse", tool.FlagIf(a.Rev != "", a.Rev)...)
	})
	states.RegisterFunction("git.describe", "Names a revision after the nearest tag.", func(env *states.Env, a *revArgs) (any, error) {
		return a.run(env, a.Cwd, "describe", "--always", cmp.Or(a.Rev, "HEAD"))
	})
	registerRefList("git.list_branches", "Lists the local branches.", "refs/heads")
	registerRefList("git.list_tags", "Lists the tags.", "refs/tags")
	for _, verb := range []string{"checkout", "merge"} {
		states.RegisterFunction("git."+verb, "Runs git "+verb+".", func(env *states.Env, a *revArgs) (any, error) {
			return a.change(env, a.Cwd, verb, append(tool.FlagIf(a.Force, "--force"), tool.FlagIf(a.Rev != "", a.Rev)...)...)
		})
	}
	for _, verb := range []string{"pull", "reset"} {
		states.RegisterFunction("git."+verb, "Runs git "+verb+".", func(env *states.Env, a *folderArgs) (any, error) {
			return a.change(env, a.Cwd, verb)
		})
	}
}

func registerRefList(name, doc, prefix string) {
	states.RegisterFunction(name, doc, func(env *states.Env, a *folderArgs) (any, error) {
		names, err := a.in(env, a.Cwd).refNames(prefix)
		return value.ListOf(names), err
	})
}

func (f *Flags) in(env *states.Env, cwd string) repository {
	return repository{env, home.Expand(env, cwd), f.Access}
}

func words(opts any) ([]string, error) {
	if items, isList := value.AsItems(opts); isList || opts == nil {
		return value.Strs(items), nil
	}
	return host.Split(value.Str(opts))
}

func (f *Flags) exec(env *states.Env, cwd, address, verb string, operands ...string) (host.Exit, error) {
	before, beforeErr := words(f.GitOpts)
	after, afterErr := words(f.Opts)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return host.Exit{}, err
	}
	return f.in(env, cwd).online(address, slices.Concat(before, []string{verb}, after, operands)...)
}

func (f *Flags) run(env *states.Env, cwd, verb string, operands ...string) (string, error) {
	exit, err := f.exec(env, cwd, "", verb, operands...)
	return exit.Stdout, err
}

// change returns what git said. For a checkout, that is on stderr.
func (f *Flags) change(env *states.Env, cwd, verb string, operands ...string) (string, error) {
	defer env.Run.HostChanged()
	exit, err := f.exec(env, cwd, "", verb, operands...)
	if verb == "checkout" {
		return strings.TrimSpace(exit.Stderr + "\n" + exit.Stdout), err
	}
	return exit.Stdout, err
}

func clone(env *states.Env, a *cloneArgs) (any, error) {
	defer env.Run.HostChanged()
	target := filepath.Join(home.Expand(env, a.Cwd), a.Name)
	if err := checkNames(target); err != nil {
		return nil, err
	}
	_, err := a.exec(env, "", a.URL, "clone", "--", a.URL, target)
	return true, err
}

func remoteRefs(env *states.Env, a *refsArgs) (any, error) {
	refs, err := a.in(env, "").remoteRefs(a.URL, append(tool.FlagIf(a.Heads, "--heads"), tool.FlagIf(a.Tags, "--tags")...)...)
	found := value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		found.Set(name, refs[name])
	}
	return found, err
}

func status(env *states.Env, a *folderArgs) (any, error) {
	out, err := a.run(env, a.Cwd, "status", "-z", "--porcelain", "--no-renames")
	byState, names := value.NewDict(), map[string]string{"M": "modified", "A": "new", "D": "deleted", "??": "untracked"}
	for entry := range strings.SplitSeq(out, "\x00") {
		if len(entry) > 3 {
			code := strings.TrimSpace(entry[:2])
			state := cmp.Or(names[code], code)
			byState.Set(state, value.NewList(append(value.OneOrMany(byState.Get(state)), entry[3:])...))
		}
	}
	return byState, err
}

func remotes(env *states.Env, a *remoteArgs) (*value.Dict, error) {
	out, err := a.run(env, a.Cwd, "remote", "--verbose")
	found := value.NewDict()
	for line := range strings.SplitSeq(out, "\n") {
		name, rest, _ := strings.Cut(line, "\t")
		address, use, ok := strings.Cut(rest, " (")
		if !ok {
			continue
		}
		if a.RedactAuth {
			address = source.Redact(address)
		}
		if !found.Has(name) {
			found.Set(name, value.NewDict())
		}
		use, _, _ = strings.Cut(use, ")")
		found.Child(name).Set(use, address)
	}
	return found, err
}
