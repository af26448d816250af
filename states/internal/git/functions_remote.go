package git

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
)

func init() {
	states.RegisterAction("git.clone", "Clones a repository.", clone)
	states.RegisterAction("git.fetch", "Fetches from a remote, and lists the branches and tags that came.", fetch)
	states.RegisterAction("git.pull", "Runs git pull.", inFolder("pull"))
	states.RegisterAction("git.push", "Runs git push.", push)
	states.RegisterAction("git.remote_set", "Gives a remote its addresses, adding it if need be.", remoteSet)
	states.RegisterFunction("git.remote_refs", "Returns the commit of each of a remote's refs.", remoteRefs)
	states.RegisterFunction("git.ls_remote", "Returns the commits of a remote's refs that match a pattern.", lsRemote)
	states.RegisterFunction("git.remotes", "Returns the addresses of each remote.", listRemotes)
	states.RegisterFunction("git.remote_get", "Returns the addresses of one remote.", remoteGet)
}

type cloneArgs struct {
	Folder
	URL  string `arg:"url,required"`
	Name string
	Flags
}

func clone(env *states.Env, w host.Writer, a *cloneArgs) (any, error) {
	target := filepath.Join(home.Expand(env, a.Cwd), a.Name)
	if err := checkNames(target); err != nil {
		return nil, err
	}
	_, err := a.exec(env, w.Run, invocation{verb: "clone", operands: []string{"--", a.URL, target}, address: a.URL})
	return true, err
}

type fetchArgs struct {
	Folder
	Remote   string
	Force    bool
	Refspecs any
	Flags
}

func fetch(env *states.Env, w host.Writer, a *fetchArgs) (any, error) {
	operands := slices.Concat(tool.FlagIf(a.Force, "--force"), given(a.Remote), tool.CommaList(a.Refspecs))
	report, err := a.tell(env, w, a.Cwd, "fetch", operands...)
	return fetchedRefs(report), err
}

// fetchedRefs reads git's report, whose lines are " FLAG SUMMARY FROM -> TO".
func fetchedRefs(report string) *value.Dict {
	kinds := map[string]string{"[new tag]": "new tags", "[new branch]": "new branches", "[tag update]": "updated tags"}
	fetched := value.NewDict()
	branches := value.NewDict()
	for line := range strings.SplitSeq(report, "\n") {
		left, _, isRef := strings.Cut(line, " -> ")
		fields := strings.Fields(strings.TrimLeft(left, " *+t"))
		if !isRef || len(fields) < 2 {
			continue
		}
		name := fields[len(fields)-1]
		summary := strings.Join(fields[:len(fields)-1], " ")
		if before, after, moved := strings.Cut(summary, ".."); moved {
			branches.Set(name, value.NewDict("old", before, "new", strings.TrimPrefix(after, ".")))
			fetched.Set("updated branches", branches)
		} else if kinds[summary] != "" {
			appendTo(fetched, kinds[summary], name)
		}
	}
	return fetched
}

type pushArgs struct {
	Folder
	Remote string
	Ref    string
	Flags
}

func push(env *states.Env, w host.Writer, a *pushArgs) (any, error) {
	return a.do(env, w, a.Cwd, "push", given(a.Remote, a.Ref)...)
}

type refsArgs struct {
	URL         string `arg:"url,required"`
	Heads, Tags bool
	Flags
	Filter string
}

func remoteRefs(env *states.Env, a *refsArgs) (any, error) {
	operands := slices.Concat(tool.FlagIf(a.Heads, "--heads"), tool.FlagIf(a.Tags, "--tags"), given("--", a.URL, a.Filter))
	return a.listRemote(env, invocation{operands: operands, address: a.URL})
}

type lsRemoteArgs struct {
	Cwd    string
	Remote string `default:"origin"`
	Ref    string
	Flags
}

func lsRemote(env *states.Env, a *lsRemoteArgs) (any, error) {
	return a.listRemote(env, invocation{cwd: a.Cwd, operands: given("--", a.Remote, a.Ref), address: a.Remote})
}

func (f *Flags) listRemote(env *states.Env, i invocation) (*value.Dict, error) {
	i.verb = "ls-remote"
	exit, err := f.exec(env, env.Host.Ask, i)
	refs := parseRemoteRefs(exit.Stdout)
	found := value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		found.Set(name, refs[name])
	}
	return found, err
}

type remoteArgs struct {
	Folder
	Remote string `default:"origin"`
	Flags
	RedactAuth bool `default:"true"`
}

func listRemotes(env *states.Env, a *remoteArgs) (any, error) {
	return a.in(env, a.Cwd).remotes(a.RedactAuth)
}

func remoteGet(env *states.Env, a *remoteArgs) (any, error) {
	all, err := a.in(env, a.Cwd).remotes(a.RedactAuth)
	if err == nil && !all.Has(a.Remote) {
		err = fmt.Errorf("Remote '%s' not present in git checkout located at %s", a.Remote, a.Cwd)
	}
	return all.Get(a.Remote), err
}

// remotes gives, by name, each remote's address to fetch from and to push to.
func (r repository) remotes(redact bool) (*value.Dict, error) {
	out, err := r.output("remote", "--verbose")
	found := value.NewDict()
	for line := range strings.SplitSeq(out, "\n") {
		name, rest, _ := strings.Cut(line, "\t")
		address, use, ok := strings.Cut(rest, " (")
		if !ok {
			continue
		}
		if redact {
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

type remoteSetArgs struct {
	Folder
	URL    string `arg:"url,required"`
	Remote string `default:"origin"`
	Access
	PushURL       string `arg:"push_url"`
	PushHTTPSUser string `arg:"push_https_user"`
	PushHTTPSPass string `arg:"push_https_pass"`
}

// remoteSet keeps the branches of a remote that exists, and what tracks them.
func remoteSet(env *states.Env, w host.Writer, a *remoteSetArgs) (any, error) {
	address, fetchErr := withLogin(a.URL, a.HTTPSUser, a.HTTPSPass)
	pushAddress, pushErr := withLogin(a.PushURL, a.PushHTTPSUser, a.PushHTTPSPass)
	if err := errors.Join(fetchErr, pushErr); err != nil {
		return nil, err
	}
	repo := repository{env: env, dir: home.Expand(env, a.Cwd), Access: a.Access}
	commands := [][]string{{"remote", "set-url", "--", a.Remote, address}}
	if repo.address(a.Remote) == "" {
		commands[0][1] = "add"
	}
	pushKey := "remote." + a.Remote + ".pushurl"
	if pushAddress != "" {
		commands = append(commands, []string{"config", "--replace-all", "--", pushKey, pushAddress})
	} else if repo.ask("config", "--get", pushKey) != "" {
		commands = append(commands, []string{"config", "--unset-all", pushKey})
	}
	for _, command := range commands {
		if err := repo.do(w, command...); err != nil {
			return nil, err
		}
	}
	all, err := repo.remotes(true)
	return all.Get(a.Remote), err
}

func withLogin(address, user, password string) (string, error) {
	if user == "" && password == "" {
		return address, nil
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "https" {
		return "", errOnlyHTTPS
	}
	parsed.User = url.UserPassword(user, password)
	return parsed.String(), nil
}
