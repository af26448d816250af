package git

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
	"formula/states/weburl"
)

// Account says who runs git.
type Account struct {
	User           string
	Password       bind.Ignored
	OutputEncoding bind.Unsupported
}

// Access says who runs git, and how it signs in to a remote.
type Access struct {
	Account
	Identity  []string
	HTTPSUser string `arg:"https_user"`
	HTTPSPass string `arg:"https_pass"`
}

// repository runs git in a folder, or in the user's home if dir is "".
type repository struct {
	env *states.Env
	dir string
	Access
	isTop bool // dir is the repository's own folder, so git must not take one above it for the repository
}

// at returns the repository whose own folder is dir.
func (a Access) at(env *states.Env, dir string) repository {
	return repository{env: env, dir: dir, Access: a, isTop: true}
}

// baseVariables keep git from prompting, and a question from writing the index. The bare names are unset: a git hook
// that starts formula has them, and they would turn every command on the hook's repository.
var baseVariables = []string{
	"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0",
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_QUARANTINE_PATH",
}

// try runs git, and leaves its status to the caller.
func (r repository) try(run host.Runner, variables []string, args ...string) (host.Exit, error) {
	variables = slices.Concat(baseVariables, variables)
	if r.isTop && r.dir != "" {
		top, _ := r.env.Host.RealPath(r.dir) // if it is missing, git does not start
		variables = append(variables, "GIT_CEILING_DIRECTORIES="+filepath.Dir(top))
	}
	git := tool.Tool{Runas: r.User, Cwd: r.dir, Env: variables}
	return git.With(r.env, run, append([]string{"git"}, args...)...)
}

// failure is git's own words, without the password of any URL in them.
func failure(exit host.Exit, err error) error {
	if err != nil || exit.Code == 0 {
		return err
	}
	words := cmp.Or(exit.Stderr, exit.Stdout, fmt.Sprint("git exited with status ", exit.Code))
	return errors.New(weburl.RedactAll(words))
}

// output runs a command that only asks.
func (r repository) output(args ...string) (string, error) {
	exit, err := r.try(r.env.Host.Ask, nil, args...)
	return exit.Stdout, failure(exit, err)
}

// ask is for questions that git answers with a failure when there is no such thing. It gives "" then.
func (r repository) ask(args ...string) string {
	if out, err := r.output(args...); err == nil {
		return out
	}
	return ""
}

// do runs a command that changes the repository.
func (r repository) do(w host.Writer, args ...string) error {
	return failure(r.try(w.Run, nil, args...))
}

// online runs a command that talks to the remote at address.
func (r repository) online(run host.Runner, address string, args ...string) (host.Exit, error) {
	flags, variables, err := r.credentials(address)
	if err != nil {
		return host.Exit{}, err
	}
	keys, staged, err := r.keys()
	for _, remove := range staged {
		defer remove()
	}
	if err != nil {
		return host.Exit{}, err
	}
	if keys != "" {
		variables = append(variables, "GIT_SSH_COMMAND=ssh -o BatchMode=yes -o StrictHostKeyChecking=accept-new"+keys)
	}
	exit, err := r.try(run, variables, append(flags, args...)...)
	return exit, failure(exit, err)
}

var errOnlyHTTPS = errors.New("Basic Auth only supported for HTTPS")

// credentials hands the password over in the environment, for that one host, so that it reaches no command line and
// no file.
func (r repository) credentials(address string) (flags, variables []string, err error) {
	if r.HTTPSUser == "" && r.HTTPSPass == "" {
		return nil, nil, nil
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "https" {
		return nil, nil, errOnlyHTTPS
	}
	const helper = `!answer() { printf 'username=%s\npassword=%s\n' "$FORMULA_GIT_USER" "$FORMULA_GIT_PASS"; }; answer`
	return []string{"-c", "credential.helper=", "-c", "credential.https://" + parsed.Host + ".helper=" + helper},
		[]string{"FORMULA_GIT_USER=" + r.HTTPSUser, "FORMULA_GIT_PASS=" + r.HTTPSPass}, nil
}

// keys returns ssh's flags for the identities, and the temporary copies of those that are served.
func (r repository) keys() (flags string, staged []func(), err error) {
	for _, identity := range r.Identity {
		path := home.Expand(r.env, identity)
		if strings.HasPrefix(identity, "salt://") {
			var remove func()
			file, err := source.Fetch(r.env, source.Request{URL: identity})
			if err == nil {
				path, remove, err = tool.Tool{Runas: r.User}.Stage(r.env, file, "")
			}
			if err != nil {
				return "", staged, err
			}
			staged = append(staged, remove)
		} else if !filepath.IsAbs(path) {
			return "", staged, fmt.Errorf("identity '%s' is not an absolute path", identity)
		}
		flags += " -i " + host.Quote(path)
	}
	return flags, staged, nil
}

// manages is the declaration of a state that keeps a clone at target.
func (a Access) manages(target string) states.Managed {
	managed := states.ManagesPath(target, states.Tree)
	for _, identity := range a.Identity {
		if strings.HasPrefix(identity, "salt://") {
			managed.Sources = append(managed.Sources, states.Source{URLs: []string{identity}})
		}
	}
	return managed
}
