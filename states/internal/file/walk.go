package file

import (
	"io/fs"
	"path/filepath"
	"strings"

	"formula/jinja/pyre"
	"formula/states/host"
)

// anyDepth is the depth of a walk that has no limit.
const anyDepth = -1

// entry is something below a folder.
type entry struct {
	path string
	fs.DirEntry
	// countsAsFolder is true of a link to a folder too, though no walk enters one.
	countsAsFolder bool
}

// list returns a folder's files and then its folders, each sorted. A folder that is not there is empty.
func list(h host.Reader, folder string) ([]entry, error) {
	found, err := h.ReadDir(folder)
	if err != nil && !isFolder(h, folder) {
		return nil, nil
	}
	var files, folders []entry
	for _, item := range found {
		e := entry{path: filepath.Join(folder, item.Name()), DirEntry: item}
		e.countsAsFolder = e.IsDir() || e.Type()&fs.ModeSymlink != 0 && isFolder(h, e.path)
		if e.countsAsFolder {
			folders = append(folders, e)
		} else {
			files = append(files, e)
		}
	}
	return append(files, folders...), err
}

// walk visits all that is up to depth levels below a folder, in the order of Python's os.walk.
func walk(h host.Reader, folder string, depth int, visit func(entry) error) error {
	if depth == 0 {
		return nil
	}
	entries, err := list(h, folder)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if err := visit(e); err != nil {
			return err
		}
	}
	for _, e := range entries {
		if e.IsDir() {
			if err := walk(h, e.path, depth-1, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// isWithin says whether path is folder or lies below it, going by their spelling.
func isWithin(path, folder string) bool {
	return strings.HasPrefix(filepath.Clean(path)+"/", strings.TrimSuffix(filepath.Clean(folder), "/")+"/")
}

// below returns path relative to a folder that holds it.
func below(folder, path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, filepath.Clean(folder)), "/")
}

// matchesAny takes globs, and regular expressions that begin with E@.
func matchesAny(patterns []string, name string) (bool, error) {
	for _, pattern := range patterns {
		expression, isRegexp := strings.CutPrefix(pattern, "E@")
		if !isRegexp {
			if pyre.Glob(pattern, name) {
				return true, nil
			}
			continue
		}
		compiled, err := pyre.Compile(expression, 0)
		if err != nil {
			return false, err
		}
		if match, err := compiled.Search(name); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}
