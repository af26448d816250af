package fileserver

import (
	"errors"
	"io/fs"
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
	var found [][]states.File // by folder, since one list would be copied again and again as it grew
	for _, root := range r.foldersOf(saltenv) {
		if err := r.walk(saltenv, root, dir, nil, &found); err != nil {
			return nil, err
		}
	}
	files := slices.Concat(found...)
	slices.SortStableFunc(files, func(a, b states.File) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(files, func(a, b states.File) bool { return a.Name == b.Name }), nil
}

// walk is given the folders above dir, so that it does not follow a link back into one.
func (r *Roots) walk(saltenv, root, dir string, above []fs.FileInfo, found *[][]states.File) error {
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
	files := make([]states.File, 0, len(entries))
	for _, entry := range entries {
		file, ok := r.describe(saltenv, root, path.Join(dir, entry.Name()))
		if !ok || r.skipLinks && file.Link != "" {
			continue
		}
		if !r.ignores(file.Name) {
			files = append(files, file)
		}
		if file.Mode.IsDir() {
			if err := r.walk(saltenv, root, file.Name, append(above, info), found); err != nil {
				return err
			}
		}
	}
	*found = append(*found, files)
	return nil
}
