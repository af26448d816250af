package file

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/source"
)

// targetPath expands a state's name, which must be absolute.
func targetPath(env *states.Env, name string) (string, error) {
	if name == "" {
		return "", errors.New("the name is empty: give the file's absolute path")
	}
	path := home.Expand(env, name)
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("Specified file %s is not an absolute path", path)
	}
	return path, nil
}

// localPath expands a path that may be relative.
func localPath(env *states.Env, name string) string {
	if name == "" {
		return ""
	}
	return env.Host.Path(home.Expand(env, name))
}

// describe returns nil for a path that is not there. When following, a dangling link is not there.
func describe(h host.Reader, path string, follow bool) (fs.FileInfo, error) {
	stat := h.Lstat
	if follow {
		stat = h.Stat
	}
	info, err := stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return info, err
}

func isLink(info fs.FileInfo) bool { return info != nil && info.Mode()&fs.ModeSymlink != 0 }

func exists(h host.Reader, path string) bool {
	_, err := h.Stat(path)
	return err == nil
}

// nameIsTaken is true of a dangling link too.
func nameIsTaken(h host.Reader, path string) bool {
	_, err := h.Lstat(path)
	return err == nil
}

func isFolder(h host.Reader, path string) bool {
	info, err := h.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(h host.Reader, path string) bool {
	info, err := h.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isSymlink(h host.Reader, path string) bool {
	info, _ := h.Lstat(path)
	return isLink(info)
}

// parent is the folder that holds path, which may end in a slash.
func parent(path string) string { return filepath.Dir(filepath.Clean(path)) }

// readFile refuses a pipe or a device, whose reading might never end.
func readFile(h host.Reader, path string) ([]byte, error) {
	file, err := source.Local(h, path)
	if err != nil {
		return nil, err
	}
	return file.Read()
}

func digestOf(h host.Reader, path, hashType string) (string, error) {
	file, err := source.Local(h, path)
	if err != nil {
		return "", err
	}
	return file.Digest(hashType)
}

// makeParent makes the folder that holds path. Without makedirs, a folder that is missing gives that error.
func makeParent(w host.Writer, path string, makedirs bool, attributes host.Attributes, missing error) error {
	folder := parent(path)
	switch {
	case isFolder(w, folder):
		return nil
	case !makedirs:
		return missing
	}
	return w.MakeDirs(folder, attributes)
}
