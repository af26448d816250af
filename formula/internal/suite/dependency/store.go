package dependency

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"formula/states/host"
)

// Store locates dependencies for any number of runs, and clones each at most once.
type Store struct {
	Checkout string   // the formula under test, whose siblings are searched
	Folders  []string // more folders that may hold checkouts
	Cache    string   // where clones are kept

	clones  sync.Map // folder -> func() error
	located sync.Map // folder -> true
}

// Located lists the checkouts that runs have needed so far.
func (s *Store) Located() (folders []string) {
	for folder := range s.located.Range {
		folders = append(folders, folder.(string))
	}
	return folders
}

const cloneTimeout = 5 * time.Minute

// locate returns a checkout that has the top-level folder or SLS name.
func (s *Store) locate(ctx context.Context, d Dependency, name string) (string, error) {
	for _, folder := range append(s.Folders[:len(s.Folders):len(s.Folders)], filepath.Dir(s.Checkout)) {
		for _, repository := range d.checkoutNames() {
			if dir := filepath.Join(folder, repository); filepath.IsLocal(repository) && holds(dir, name) {
				s.located.Store(dir, true)
				return dir, nil
			}
		}
	}
	if d.Source == "" {
		return "", errors.New("no git source is given for it")
	}
	if s.Cache == "" {
		return "", errors.New("there is no cache to clone it into, since neither XDG_CACHE_HOME nor HOME is set")
	}
	source := d.Source
	if strings.HasPrefix(source, ".") {
		source = filepath.Join(s.Checkout, source)
	}
	digest := sha256.Sum256([]byte(source + "\x00" + d.Branch))
	dir := filepath.Join(s.Cache, fmt.Sprintf("%s-%x", url.PathEscape(d.Name), digest[:6]))
	once, _ := s.clones.LoadOrStore(dir, sync.OnceValue(func() error { return clone(ctx, source, d.Branch, dir) }))
	if err := once.(func() error)(); err != nil {
		return "", fmt.Errorf("cannot clone %s: %s", withoutLogin(source, source), withoutLogin(err.Error(), source))
	}
	s.located.Store(dir, true)
	return dir, nil
}

func holds(dir, name string) bool {
	folder, err := os.Stat(filepath.Join(dir, name))
	_, noSLS := os.Stat(filepath.Join(dir, name+".sls"))
	return err == nil && folder.IsDir() || noSLS == nil
}

// clone fills dir unless it is there. It works beside dir, so that an interrupted clone is never taken for a whole one.
func clone(ctx context.Context, source, branch, dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if strings.HasPrefix(branch, "-") {
		return fmt.Errorf("'%s' is not the name of a branch", branch)
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), ".clone-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	steps := [][]string{{"git", "clone", "--quiet", "--depth=1", "--", source, "."}}
	if branch != "" {
		steps = [][]string{{"git", "clone", "--quiet", "--", source, "."}, {"git", "checkout", "--quiet", branch, "--"}}
	}
	// A git hook that runs the tests sets the last three, for its own repository.
	variables := []string{
		"GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh", "GIT_DIR", "GIT_WORK_TREE",
		"GIT_INDEX_FILE",
	}
	for _, argv := range steps {
		command := host.Command{Argv: argv, Dir: draft, Env: variables, Timeout: cloneTimeout}
		exit, err := host.NewWriter(host.New(os.Environ())).Run(ctx, command)
		if err != nil {
			return err
		} else if exit.Code != 0 {
			reason, _, _ := strings.Cut(strings.TrimSpace(exit.Stderr), "\n")
			return errors.New(reason)
		}
	}
	if err := os.Rename(draft, dir); !errors.Is(err, os.ErrExist) { // another process may have won
		return err
	}
	return nil
}

// withoutLogin takes the user and token of a source URL out of text.
func withoutLogin(text, source string) string {
	_, rest, _ := strings.Cut(source, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndex(authority, "@"); at >= 0 {
		return strings.ReplaceAll(text, authority[:at+1], "")
	}
	return text
}
