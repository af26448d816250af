package fileserver

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"formula/states"
)

// List returns everything below dir in any root. Of two with one name, the earlier root's wins.
func (r *Roots) List(saltenv, dir string) ([]states.File, error) {
	if dir = path.Clean(strings.Trim(dir, "/")); !filepath.IsLocal(dir) {
		return nil, nil
	}
	found := map[string]states.File{}
	for _, root := range r.foldersOf(saltenv) {
		if err := r.walk(saltenv, root, dir, nil, found); err != nil {
			return nil, err
		}
	}
	files := slices.AppendSeq(make([]states.File, 0, len(found)), maps.Values(found))
	slices.SortFunc(files, func(a, b states.File) int { return strings.Compare(a.Name, b.Name) })
	return files, nil
}

// walk is given the folders above dir, so that it does not follow a link back into one.
func (r *Roots) walk(saltenv, root, dir string, above []fs.FileInfo, found map[string]states.File) error {
	folder := filepath.Join(root, dir)
	info, err := os.Stat(folder)
	if err != nil || r.confineLink && !isInside(root, folder) ||
		slices.ContainsFunc(above, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
		return nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.ENOTDIR) {
		return err
	}
	for _, entry := range entries {
		file, ok := r.describe(saltenv, root, path.Join(dir, entry.Name()))
		if !ok || r.skipLinks && file.Link != "" {
			continue
		}
		if _, shadowed := found[file.Name]; !shadowed && !r.ignores(file.Name) {
			found[file.Name] = file
		}
		if file.Mode.IsDir() {
			if err := r.walk(saltenv, root, file.Name, append(above, info), found); err != nil {
				return err
			}
		}
	}
	return nil
}
