package revision

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"formula/states/host"
)

type repository struct {
	ctx  context.Context
	host host.Reader
	dir  string
}

// git runs with no hook, and none of the settings under which a second index would leave files in the repository.
func (r repository) git(env []string, args ...string) (string, error) {
	argv := []string{
		"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false",
		"-c", "core.sparseCheckout=false",
	}
	exit, err := r.host.Ask(r.ctx, host.Command{
		Argv: append(argv, args...), Dir: r.dir,
		// A hook sets the first three.
		Env: append([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OPTIONAL_LOCKS=0"}, env...),
	})
	if err == nil {
		err = exit.Err("git")
	}
	return exit.Stdout, err
}

// export checks a commit out through an index of its own. Unlike git archive, that heeds no export-ignore.
func (r repository) export(commit, to, scratch string) error {
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(resolved(scratch), "index")}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	if _, err := r.git(index, "read-tree", commit); err != nil {
		return err
	}
	if _, err := r.git(index, "checkout-index", "--all", "--prefix="+to+"/"); err != nil {
		return err
	}
	entries, err := r.git(index, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(entries, "\x00") {
		if rest, isSubmodule := strings.CutPrefix(entry, "160000 "); isSubmodule {
			pinned, _, _ := strings.Cut(rest, " ")
			_, name, _ := strings.Cut(rest, "\t")
			if err := r.exportSubmodule(name, pinned, to, scratch); err != nil {
				return fmt.Errorf("the submodule %s at %s: %w", name, pinned, err)
			}
		}
	}
	return r.linkIgnored(to)
}

// exportSubmodule passes over one that is not checked out, which the working tree lacks too.
func (r repository) exportSubmodule(name, commit, to, scratch string) error {
	r.dir = filepath.Join(r.dir, name)
	if !exists(filepath.Join(r.dir, ".git")) {
		return nil
	}
	return r.export(commit, filepath.Join(to, name), scratch)
}

// linkIgnored lends the copy what git ignores, such as vendored formulas or a local pillar: no revision changes those.
func (r repository) linkIgnored(to string) error {
	names, err := r.git(nil, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(names, "\x00") {
		link := filepath.Join(to, name)
		if folder := filepath.Dir(link); exists(link) || !exists(folder) || resolved(folder) != folder {
			continue
		}
		if err := os.Symlink(filepath.Join(r.dir, name), link); err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// imitateWorkingTree removes the differences that come only of being a fresh checkout in another place.
func (c *Copy) imitateWorkingTree() error {
	return filepath.WalkDir(c.tree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		relative, _ := below(c.tree, path)
		original := filepath.Join(c.top, relative)
		if entry.Type() == fs.ModeSymlink {
			return c.repoint(path, original)
		}
		copied, err := entry.Info()
		if err != nil {
			return err
		}
		// Git records only the owner's x, and mode: keep reads the rest.
		if working, err := os.Lstat(original); err == nil && working.Mode().IsRegular() &&
			(working.Mode()^copied.Mode())&0o100 == 0 {
			return os.Chmod(path, working.Mode().Perm()|0o400)
		}
		return nil
	})
}

// repoint keeps a relative link that leaves the repository pointing where it did.
func (c *Copy) repoint(link, original string) error {
	target, err := os.Readlink(link)
	if err != nil || filepath.IsAbs(target) {
		return err
	}
	target = filepath.Join(filepath.Dir(original), target)
	if _, inside := below(c.top, target); inside {
		return nil
	}
	if err := os.Remove(link); err != nil {
		return err
	}
	return os.Symlink(target, link)
}
