package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Path returns path as the process must spell it: a relative one starts from the host's Dir.
func (h *Host) Path(path string) string {
	if h.Dir == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(h.Dir, path)
}

// MakeDirs makes a folder and its missing parents, each with the attributes given. It leaves alone those that exist.
func (w Writer) MakeDirs(path string, a Attributes) error {
	path = filepath.Clean(w.Path(path))
	if info, err := os.Stat(path); err == nil {
		if info.IsDir() {
			return nil
		}
		return &fs.PathError{Op: "mkdir", Path: path, Err: syscall.ENOTDIR}
	}
	if parent := filepath.Dir(path); parent != path {
		if err := w.MakeDirs(parent, a); err != nil {
			return err
		}
	}
	if a.Mode == nil && w.Umask != nil {
		a.Mode = new(newFolderMode &^ *w.Umask)
	}
	mode := newFolderMode
	if a.Mode != nil {
		mode = 0o700
	}
	if err := os.Mkdir(path, mode); err != nil {
		if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
			return nil // a parallel state made it
		}
		return err
	}
	return w.SetAttributes(path, a)
}

// SetAttributes sets the owner and mode that are given, following links. A change of owner keeps set-id bits.
func (w Writer) SetAttributes(path string, a Attributes) error {
	path = w.Path(path)
	if a.UID != nil || a.GID != nil {
		old, err := os.Stat(path)
		if err != nil {
			return err
		}
		if a.Mode == nil && old.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
			a.Mode = new(old.Mode())
		}
		// The new owner must not hold, even briefly, rights that are about to go.
		if a.Mode != nil && old.Mode().Perm()&^*a.Mode != 0 {
			if err := os.Chmod(path, old.Mode()&*a.Mode); err != nil {
				return err
			}
		}
		uid, gid := a.owner(nil)
		if err := os.Chown(path, uid, gid); err != nil {
			return err
		}
	}
	if a.Mode == nil {
		return nil
	}
	return os.Chmod(path, *a.Mode)
}

// SetLinkOwner sets the owner of a symbolic link itself.
func (w Writer) SetLinkOwner(path string, a Attributes) error {
	if a.UID == nil && a.GID == nil {
		return nil
	}
	uid, gid := a.owner(nil)
	return os.Lchown(w.Path(path), uid, gid)
}

// SetTimes sets a file's access and modification times. A zero time leaves that one alone.
func (w Writer) SetTimes(path string, accessed, modified time.Time) error {
	return os.Chtimes(w.Path(path), accessed, modified)
}

// Remove removes a file, a link or an empty folder.
func (w Writer) Remove(path string) error { return os.Remove(w.Path(path)) }

// RemoveAll removes path and all below it, following no link. A path that is not there is no error.
func (w Writer) RemoveAll(path string) error {
	if path == "" {
		return nil
	}
	path = w.Path(path)
	if filepath.Clean(path) == "/" {
		return errors.New("refusing to remove /")
	}
	// With its final slash, a link would stand for the folder that it points to.
	return os.RemoveAll(strings.TrimRight(path, "/"))
}

// Rename moves a file or folder within one file system.
func (w Writer) Rename(from, to string) error { return os.Rename(w.Path(from), w.Path(to)) }

// Symlink makes path a symbolic link to target, replacing in one step any file or link that is there.
func (w Writer) Symlink(target, path string) error {
	return w.replaceWithLink(path, func(name string) error { return os.Symlink(target, name) })
}

// Link makes path a hard link to target, replacing in one step any file or link that is there.
func (w Writer) Link(target, path string) error {
	return w.replaceWithLink(path, func(name string) error { return os.Link(w.Path(target), name) })
}

func (w Writer) replaceWithLink(path string, link func(name string) error) error {
	path = w.Path(path)
	if err := link(path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	folder, _ := filepath.Split(path)
	name := TemporaryName(folder)
	if err := link(name); err != nil {
		return err
	}
	// The name stays if the rename fails, and also if both were already links to one file.
	defer func() { _ = os.Remove(name) }()
	return os.Rename(name, path)
}

// OpenRoot opens a folder for changes that must stay inside it, whatever links it holds.
func (w Writer) OpenRoot(path string) (*os.Root, error) { return os.OpenRoot(w.Path(path)) }
