package gitfs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// cacheFolder is below cachedir, and holds a bare repository for each remote. Its name ends in its layout's version.
const cacheFolder = "formula-git-1"

// fetchTimeout ends a fetch from a server that has stopped answering.
const fetchTimeout = 30 * time.Minute

// Repositories fetches each remote once, so that all who share it see the same commits. The zero value is ready.
type Repositories struct {
	fetches sync.Map // folder -> func() (*repository, error)
}

// repository is the local copy of a remote, as one fetch left it.
type repository struct {
	ctx     context.Context
	host    host.Reader
	url     string
	folder  string
	refs    map[string]map[string]string // "branch" or "tag" -> name -> object
	spooled sync.Map                     // object -> func() (*os.File, error)
	trees   sync.Map                     // object -> func() (*tree, error)
}

// fetch never falls back on the copy of an earlier run: that would apply old states and report success.
func (all *Repositories) fetch(env *states.Env, r *remote) (*repository, error) {
	digest := sha256.Sum256([]byte(strings.Join(append(r.list("refspecs"), r.url), "\n")))
	folder, err := filepath.Abs(filepath.Join(env.Opts.Text("cachedir"), cacheFolder, fmt.Sprintf("%x", digest[:16])))
	if err != nil {
		return nil, err
	}
	env.Run.AddSecret(r.text("password"))
	once, _ := all.fetches.LoadOrStore(folder, sync.OnceValues(func() (*repository, error) {
		repo := &repository{ctx: env.Context, host: env.Host, url: r.url, folder: folder}
		if err := repo.update(r); err != nil {
			return nil, fmt.Errorf("cannot fetch %s: %w", r.url, err)
		}
		return repo, nil
	}))
	return once.(func() (*repository, error))()
}

func (repo *repository) update(r *remote) error {
	settings, variables, err := access(r)
	if err != nil {
		return err
	}
	unlock, err := repo.lock()
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := repo.git(host.Command{}, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	fetch := []string{"-c", "gc.autoDetach=false", "fetch", "--quiet", "--prune", "--force", "--no-tags", "--", r.url}
	command := host.Command{Env: variables, Timeout: fetchTimeout}
	if _, err := repo.git(command, slices.Concat(settings, fetch, r.list("refspecs"))...); err != nil {
		return err
	}
	return repo.readRefs()
}

// lock waits until no other run is fetching into the folder.
func (repo *repository) lock() (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(filepath.Dir(repo.folder)), 0o755); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(repo.folder, 0o700); err != nil { // it may hold pillar
		return nil, err
	}
	opened, err := os.Open(repo.folder)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = opened.Close() }
	for {
		err = syscall.Flock(int(opened.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return unlock, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = context.Cause(repo.ctx)
		}
		if err != nil {
			unlock()
			return nil, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// credentialHelper answers git from the environment, so that the password is in no process's arguments.
const credentialHelper = `!f() { [ "$1" != get ] || ` +
	`printf 'username=%s\npassword=%s\n' "$FORMULA_GIT_USER" "$FORMULA_GIT_PASSWORD"; }; f`

// access returns the flags and environment variables with which git logs in to the remote.
func access(r *remote) (flags, variables []string, err error) {
	variables = []string{"GIT_TERMINAL_PROMPT=0"}
	if !value.Truth(r.option("ssl_verify")) {
		flags = append(flags, "-c", "http.sslVerify=false")
	}
	parsed, err := url.Parse(r.url)
	isHTTP := err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https")
	switch {
	case isHTTP && r.text("user") != "":
		if parsed.Scheme == "http" && !value.Truth(r.option("insecure_auth")) {
			return nil, nil, errors.New("its password would travel unencrypted; use https, or set insecure_auth")
		}
		helper := "credential." + parsed.Scheme + "://" + parsed.Host + ".helper=" // not for where it redirects
		flags = append(flags, "-c", "credential.helper=", "-c", helper+credentialHelper)
		variables = append(variables, "FORMULA_GIT_USER="+r.text("user"), "FORMULA_GIT_PASSWORD="+r.text("password"))
	case !isHTTP && r.text("privkey") != "":
		if r.text("passphrase") != "" {
			return nil, nil, errors.New("the option 'passphrase' is not supported; remove it, and give the key to ssh-agent")
		}
		variables = append(variables, "FORMULA_GIT_KEY="+r.text("privkey"),
			`GIT_SSH_COMMAND=ssh -i "$FORMULA_GIT_KEY" -o IdentitiesOnly=yes -o BatchMode=yes`)
	}
	return flags, variables, nil
}

func (repo *repository) readRefs() error {
	listing, err := repo.git(host.Command{}, "for-each-ref", "--format=%(objectname) %(refname)")
	repo.refs = map[string]map[string]string{"branch": {}, "tag": {}}
	for line := range strings.Lines(listing) {
		object, ref, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if name, ok := strings.CutPrefix(ref, "refs/remotes/origin/"); ok {
			repo.refs["branch"][name] = object
		} else if name, ok := strings.CutPrefix(ref, "refs/tags/"); ok {
			repo.refs["tag"][name] = object
		}
	}
	return err
}

// resolve returns the object that a name stands for as the first kind of ref that has it, or "".
func (repo *repository) resolve(name string, kinds []string) string {
	for _, kind := range kinds {
		if object := repo.refs[kind][name]; object != "" {
			return object
		}
		if kind == "sha" && isHex(name) {
			if object, err := repo.git(host.Command{}, "rev-parse", "--verify", name+"^{commit}"); err == nil {
				return strings.TrimSpace(object)
			}
		}
	}
	return ""
}

func isHex(text string) bool { return text != "" && strings.Trim(text, "0123456789abcdefABCDEF") == "" }

// git runs a command in the repository, and returns what it printed unless the command says where that goes.
func (repo *repository) git(command host.Command, args ...string) (string, error) {
	var printed strings.Builder
	if command.Stdout == nil {
		command.Stdout = &printed
	}
	command.Argv = append([]string{"git", "--git-dir=" + repo.folder, "-c", "core.hooksPath=/dev/null"}, args...)
	// Inside a git hook, these would point at the hook's repository.
	command.Env = append(command.Env, "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH", "GIT_COMMON_DIR",
		"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_INDEX_FILE")
	exit, err := repo.host.Ask(repo.ctx, command)
	if errors.Is(err, fs.ErrNotExist) { // callers would take that error for a missing file
		return "", errors.New("git is not installed")
	}
	if err == nil {
		err = exit.Err("git")
	}
	return printed.String(), err
}

// spool copies a large blob to a file that has no name, once in a run, so that it can be read from any offset.
// The file goes when the run's memory does.
func (repo *repository) spool(object string) (*os.File, error) {
	once, _ := repo.spooled.LoadOrStore(object, sync.OnceValues(func() (*os.File, error) {
		file, err := os.CreateTemp(repo.folder, "blob")
		if err != nil {
			return nil, err
		}
		err = os.Remove(file.Name())
		if err == nil {
			_, err = repo.git(host.Command{Stdout: file}, "cat-file", "blob", object)
		}
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		return file, nil
	}))
	return once.(func() (*os.File, error))()
}
