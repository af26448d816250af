package git

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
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
}

func (r repository) try(variables []string, args ...string) (host.Exit, error) {
	tool := tool.Tool{Runas: r.User, Cwd: r.dir, Env: append(variables, "GIT_TERMINAL_PROMPT=0")}
	return tool.Ask(r.env, append([]string{"git"}, args...)...)
}

// failure is git's own words, without the password of any URL in them.
func failure(exit host.Exit, err error) error {
	if err != nil || exit.Code == 0 {
		return err
	}
	words := strings.Split(cmp.Or(exit.Stderr, exit.Stdout, fmt.Sprint("git exited with status ", exit.Code)), " ")
	for i, word := range words {
		if at := strings.Index(word, "http"); at >= 0 {
			words[i] = word[:at] + source.Redact(word[at:])
		}
	}
	return errors.New(strings.Join(words, " "))
}

func (r repository) git(args ...string) (string, error) {
	exit, err := r.try(nil, args...)
	return exit.Stdout, failure(exit, err)
}

// ask is for questions that git answers with a failure when there is no such thing. It gives "" then.
func (r repository) ask(args ...string) string {
	if out, err := r.git(args...); err == nil {
		return out
	}
	return ""
}

func (r repository) commit(rev string) string {
	return r.ask("rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
}

// branch is "HEAD" when that is detached, and "" before the first commit.
func (r repository) branch() string { return r.ask("rev-parse", "--abbrev-ref", "HEAD") }

func (r repository) isAncestor(older, newer string) bool {
	_, err := r.git("merge-base", "--is-ancestor", older, newer)
	return err == nil
}

func (r repository) refNames(prefix string) ([]string, error) {
	out, err := r.git("for-each-ref", "--format=%(refname:strip=2)", prefix)
	return strings.Fields(out), err
}

// online runs a command that talks to the remote at address.
func (r repository) online(address string, args ...string) (host.Exit, error) {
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
	exit, err := r.try(variables, append(flags, args...)...)
	return exit, failure(exit, err)
}

// credentials hands the password over in the environment, for that one host, so that it reaches no command line and no file.
func (r repository) credentials(address string) (flags, variables []string, err error) {
	if r.HTTPSUser == "" && r.HTTPSPass == "" {
		return nil, nil, nil
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "https" {
		return nil, nil, errors.New("Basic Auth only supported for HTTPS")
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

// remoteRefs gives the object that each of the remote's refs names.
func (r repository) remoteRefs(address string, flags ...string) (map[string]string, error) {
	exit, err := r.online(address, slices.Concat([]string{"ls-remote"}, flags, []string{"--", address})...)
	refs := map[string]string{}
	for line := range strings.SplitSeq(exit.Stdout, "\n") {
		if object, name, ok := strings.Cut(line, "\t"); ok {
			refs[name] = object
		}
	}
	return refs, err
}

func (r repository) cloneFrom(address string, flags ...string) error {
	target := r.dir
	r.dir = ""
	if _, err := r.online(address, slices.Concat([]string{"clone"}, flags, []string{"--", address, target})...); err != nil {
		return fmt.Errorf("Clone failed: %w", err)
	}
	return nil
}

func (r repository) updateSubmodules(address string) error {
	if _, err := r.online(address, "submodule", "update", "--init", "--recursive"); err != nil {
		return fmt.Errorf("Failed to update submodules: %w", err)
	}
	return nil
}

func (r repository) has(name string) bool {
	_, err := os.Stat(filepath.Join(r.dir, name))
	return err == nil
}

// leftovers lists what is in a folder that is to hold a new repository. Unless forced, any is an error.
func (r repository) leftovers(force bool, option string) (entries []os.DirEntry, err error) {
	if entries, err = os.ReadDir(r.dir); errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err == nil && len(entries) > 0 && !force {
		err = fmt.Errorf("Target '%s' exists, is non-empty and is not a git repository. "+
			"Set the '%s' option to True to remove this directory's contents and proceed", r.dir, option)
	}
	return entries, err
}

func (r repository) clear(w host.Writer, entries []os.DirEntry) error {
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
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "-") }); i >= 0 {
		return fmt.Errorf("'%s' cannot name a revision, branch or remote", names[i])
	}
	return nil
}

func short(commit string) string { return commit[:min(7, len(commit))] }

func orNone(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// story is what a state has done, or would do, a sentence a step.
type story []string

func (s *story) add(format string, args ...any) { *s = append(*s, fmt.Sprintf(format, args...)) }

func (s story) String() string {
	if len(s) > 1 {
		return strings.Join(s, ". ") + "."
	}
	return strings.Join(s, "")
}

// after appends the story to a verdict, under a heading.
func (s story) after(verdict, heading string) string {
	if len(s) == 0 {
		return verdict
	}
	return verdict + "\n\n" + heading + ": " + s.String()
}

func (s story) failed(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(s.after(err.Error(), "Changes already made"))
}
