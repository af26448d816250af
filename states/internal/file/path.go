package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"formula/states"
	"formula/states/internal/shared/home"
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
func describe(path string, follow bool) (fs.FileInfo, error) {
	stat := os.Lstat
	if follow {
		stat = os.Stat
	}
	info, err := stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return info, err
}

func isLink(info fs.FileInfo) bool { return info != nil && info.Mode()&fs.ModeSymlink != 0 }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// nameIsTaken is true of a dangling link too.
func nameIsTaken(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isSymlink(path string) bool {
	info, _ := os.Lstat(path)
	return isLink(info)
}

// parent is the folder that holds path, which may end in a slash.
func parent(path string) string { return filepath.Dir(filepath.Clean(path)) }
