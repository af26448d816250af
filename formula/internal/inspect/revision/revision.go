// Package revision writes a git revision to a temporary folder. The repository's tree, index and refs are only read.
package revision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/states/host"
)

// Copy is one revision's files.
type Copy struct {
	top, scratch, tree string
	originals          map[string]string // path in the copy -> the path that Path was given
}

// Export copies a revision of the repository that holds one of the paths, preferring that of the working directory.
func Export(ctx context.Context, h host.Reader, revision string, paths []string) (*Copy, error) {
	top, err := findRepository(ctx, h, paths)
	if err != nil {
		return nil, err
	}
	repo := repository{ctx, h, top}
	commit, err := repo.git(nil, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("'%s' is not a revision of the repository %s", revision, top)
	}
	scratch, err := os.MkdirTemp("", "formula-revision-")
	if err != nil {
		return nil, err
	}
	// It keeps the folder's name, which a template may read from its own path.
	c := &Copy{
		top: top, scratch: scratch, tree: filepath.Join(resolved(scratch), "tree", filepath.Base(top)),
		originals: map[string]string{},
	}
	err = repo.export(strings.TrimSpace(commit), c.tree, scratch)
	if err == nil {
		err = c.imitateWorkingTree()
	}
	if err != nil {
		return nil, errors.Join(err, c.Remove())
	}
	return c, nil
}

func findRepository(ctx context.Context, h host.Reader, paths []string) (string, error) {
	var firstFault error
	for _, dir := range append([]string{"."}, paths...) {
		if info, err := os.Stat(dir); err != nil {
			continue
		} else if !info.IsDir() {
			dir = filepath.Dir(dir)
		}
		top, err := repository{ctx, h, dir}.git(nil, "rev-parse", "--show-toplevel")
		top = strings.TrimSuffix(top, "\n")
		if err == nil && slices.ContainsFunc(paths,
			func(path string) bool { _, ok := below(top, resolved(path)); return ok }) {
			return top, nil
		}
		firstFault = cmp.Or(firstFault, err)
	}
	return "", errors.Join(errors.New("--from needs states or pillar that are in a git repository"), firstFault)
}

// resolved is a path made absolute, through its links if it exists.
func resolved(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}

func below(dir, path string) (relative string, ok bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// Path is where the copy has, or would have, a path of the working tree. A path outside the repository stays as it is.
func (c *Copy) Path(path string) string {
	relative, ok := below(c.top, resolved(path))
	if !ok {
		return path
	}
	copied := filepath.Join(c.tree, relative)
	c.originals[copied] = path
	return copied
}

// Relocator returns a function that turns the copy's paths in a text into those that Path was given.
func (c *Copy) Relocator() func(text string) string {
	var pairs []string
	for _, copied := range slices.Backward(slices.Sorted(maps.Keys(c.originals))) { // a path before its folder
		pairs = append(pairs, copied, c.originals[copied])
	}
	return strings.NewReplacer(append(pairs, c.tree, c.top)...).Replace
}

// Remove deletes the copy.
func (c *Copy) Remove() error { return os.RemoveAll(c.scratch) }
