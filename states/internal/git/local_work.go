package git

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"formula/states/host"
)

// checkout switches revisions. Unless forced, it overwrites no file, though git itself would one that is ignored.
func (r repository) checkout(w host.Writer, force bool, args ...string) error {
	flag := "--no-overwrite-ignore"
	if force {
		flag = "--force"
	}
	return r.do(w, slices.Concat([]string{"checkout", flag}, args, []string{"--"})...)
}

// untrackedInTheWay lists the files that are on disk and in one commit, but not in the commit that is checked out.
func (r repository) untrackedInTheWay(head, commit string) (paths []string) {
	if head == "" {
		return nil // git itself refuses to overwrite them
	}
	added := r.ask("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", head, commit)
	for path := range strings.SplitSeq(added, "\x00") {
		full := filepath.Join(r.dir, path)
		info, err := r.env.Host.Lstat(full)
		if err == nil && !info.IsDir() && !r.leadsThroughLink(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// leadsThroughLink says whether a folder of path is a symbolic link now, so that what is found there lies elsewhere.
func (r repository) leadsThroughLink(path string) bool {
	for folder := filepath.Dir(path); folder != "."; folder = filepath.Dir(folder) {
		if _, err := r.env.Host.Readlink(filepath.Join(r.dir, folder)); err == nil {
			return true
		}
	}
	return false
}

// keepStrayCommits refuses to leave commits that were made here, and that no branch or tag holds.
// The option, if any, is the one that allows it.
func (r repository) keepStrayCommits(option string) error {
	if r.ask("for-each-ref", "--count=1", "--contains", "HEAD") != "" {
		return nil
	}
	// A commit that was only checked out came from the remote, which has since dropped it.
	lastMove := r.ask("reflog", "-1", "--format=%gs")
	if lastMove == "" || strings.HasPrefix(lastMove, "checkout:") || strings.HasPrefix(lastMove, "reset:") {
		return nil
	}
	remedy := "Put them on a branch"
	if option != "" {
		remedy += ", or set '" + option + "' to True to discard them"
	}
	return fmt.Errorf("%s has commits that are on no branch, and would be lost. %s.", r.dir, remedy)
}

// submodules lists those that are missing, and those that are at another commit than the recorded one.
func (r repository) submodules() (missing, moved []string) {
	for line := range strings.SplitSeq(r.ask("submodule", "status", "--recursive"), "\n") {
		_, path, _ := strings.Cut(line, " ")
		switch {
		case strings.HasPrefix(line, "-"):
			missing = append(missing, path)
		case strings.HasPrefix(line, "+"):
			if description := strings.LastIndex(path, " ("); description >= 0 {
				path = path[:description]
			}
			moved = append(moved, path)
		}
	}
	return missing, moved
}

// keepSubmoduleCommits is keepStrayCommits for the submodules at these paths.
func (r repository) keepSubmoduleCommits(paths []string, option string) error {
	for _, path := range paths {
		if err := r.at(r.env, filepath.Join(r.dir, path)).keepStrayCommits(option); err != nil {
			return err
		}
	}
	return nil
}

// updateSubmodules returns the paths of those that it brought to their recorded commits.
func (r repository) updateSubmodules(w host.Writer, address string) ([]string, error) {
	behind := slices.Concat(r.submodules())
	if len(behind) == 0 {
		return nil, nil
	}
	if _, err := r.online(w.Run, address, "submodule", "update", "--init", "--recursive"); err != nil {
		return nil, fmt.Errorf("Failed to update submodules: %w", err)
	}
	skipped := slices.Concat(r.submodules()) // as their "update = none" asks
	return slices.DeleteFunc(behind, func(path string) bool { return slices.Contains(skipped, path) }), nil
}
