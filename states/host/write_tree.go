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

func (w writer) MakeDirs(path string, a Attributes) error {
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
	if a.Mode == nil && w.settings.Umask != nil {
		a.Mode = new(newFolderMode &^ *w.settings.Umask)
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

func (w writer) SetAttributes(path string, a Attributes) error {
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

func (w writer) SetLinkOwner(path string, a Attributes) error {
	if a.UID == nil && a.GID == nil {
		return nil
	}
	uid, gid := a.owner(nil)
	return os.Lchown(w.Path(path), uid, gid)
}

func (w writer) SetTimes(path string, accessed, modified time.Time) error {
	return os.Chtimes(w.Path(path), accessed, modified)
}

func (w writer) Remove(path string) error { return os.Remove(w.Path(path)) }

func (w writer) RemoveAll(path string) error {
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

func (w writer) Rename(from, to string) error { return os.Rename(w.Path(from), w.Path(to)) }

func (w writer) Symlink(target, path string) error {
	return w.replaceWithLink(path, func(name string) error { return os.Symlink(target, name) })
}

func (w writer) Link(target, path string) error {
	return w.replaceWithLink(path, func(name string) error { return os.Link(w.Path(target), name) })
}

func (w writer) replaceWithLink(path string, link func(name string) error) error {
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

func (w writer) MakeNode(path string, kind uint32, device uint64, a Attributes) error {
	mode := newFileMode
	if a.Mode == nil && w.settings.Umask != nil {
		a.Mode = new(newFileMode &^ *w.settings.Umask)
	}
	if a.Mode != nil {
		mode = privateMode
	}
	if err := syscall.Mknod(w.Path(path), kind|uint32(mode), int(device)); err != nil {
		return &fs.PathError{Op: "mknod", Path: path, Err: err}
	}
	return w.SetAttributes(path, a)
}

func (w writer) Below(folder string, _ []string, write func(root *Root) error) error {
	root, err := os.OpenRoot(w.Path(folder))
	if err != nil {
		return err
	}
	return errors.Join(write(root), root.Close())
}

// MakeNodeIn is MakeNode below a Root, which has no such method. Only its owner may use the node.
func MakeNodeIn(root *Root, name string, kind uint32, device uint64) error {
	parent, err := root.Open(filepath.Dir(name))
	if err != nil {
		return err
	}
	err = syscall.Mknodat(int(parent.Fd()), filepath.Base(name), kind|uint32(privateMode), int(device))
	return errors.Join(err, parent.Close())
}
