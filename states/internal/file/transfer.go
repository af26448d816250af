package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"formula/states/host"
	"formula/states/internal/shared/filemode"
	"formula/states/internal/shared/source"
)

// move renames, or across file systems copies and then removes. It replaces what is at to.
func move(w host.Writer, from, to string) error {
	from, to = w.Path(from), w.Path(to)
	if err := refuseOverlap(from, to); err != nil {
		return err
	}
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if old, _ := describe(to, false); old != nil && (old.IsDir() || info.IsDir()) {
		if err := w.RemoveAll(to); err != nil {
			return err
		}
	}
	if err := w.Rename(from, to); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	if err := replaceWithCopy(w, from, to, info, ownerToKeep); err != nil {
		return err
	}
	return w.RemoveAll(from)
}

// refuseOverlap stops a copy or move that would destroy its own source, or never end.
func refuseOverlap(from, to string) error {
	if a, b := realName(from), realName(to); isWithin(a, b) || isWithin(b, a) {
		return fmt.Errorf("%s and %s are the same, or one lies within the other", from, to)
	}
	return nil
}

// realName resolves the links in all but the last part of path.
func realName(path string) string {
	return filepath.Join(realPath(parent(path)), filepath.Base(path))
}

// realPath resolves links as far as path exists, as Python's realpath does.
func realPath(path string) string {
	const mostLinks = 40
	path, _ = filepath.Abs(path) // fails only without a working directory, and then nothing relative exists
	for range mostLinks {
		if real, err := filepath.EvalSymlinks(path); err == nil {
			return real
		}
		if path == "/" || path == "" {
			break
		}
		path = realName(path)
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(parent(path), target)
		}
		path = target
	}
	return path
}

// attributesFor says what owner and mode the copy of a file gets.
type attributesFor func(original fs.FileInfo) host.Attributes

// ownerToKeep keeps the mode, and the owner too where we may give files away.
func ownerToKeep(original fs.FileInfo) host.Attributes {
	if os.Geteuid() != 0 {
		return host.Attributes{Mode: new(filemode.Bits(original.Mode()))}
	}
	return inheriting(host.Attributes{}, original)
}

// replaceWithCopy finishes the copy, times and all, before it touches what is at to.
func replaceWithCopy(w host.Writer, from, to string, info fs.FileInfo, attributes attributesFor) error {
	staged := host.TemporaryName(parent(to) + "/")
	err := copyTree(w, from, staged, info, attributes)
	if old, _ := describe(to, false); err == nil && old != nil && (old.IsDir() || info.IsDir()) {
		err = w.RemoveAll(to)
	}
	if err == nil {
		err = w.Rename(staged, to)
	}
	if err != nil {
		return errors.Join(err, w.RemoveAll(staged))
	}
	return nil
}

func copyTree(w host.Writer, from, to string, info fs.FileInfo, attributes attributesFor) (err error) {
	switch {
	case isLink(info):
		target, err := os.Readlink(from)
		if err == nil {
			err = w.Symlink(target, to)
		}
		if err != nil {
			return err
		}
		return w.SetLinkOwner(to, attributes(info))
	case info.IsDir():
		err = copyFolder(w, from, to, info, attributes)
	case info.Mode().IsRegular():
		err = writeFrom(w, to, &source.File{Path: from}, attributes(info))
	default:
		err = fmt.Errorf("%s is a device, pipe or socket, and cannot be copied", from)
	}
	if err != nil {
		return err
	}
	return w.SetTimes(to, time.Time{}, info.ModTime())
}

func copyFolder(w host.Writer, from, to string, info fs.FileInfo, attributes attributesFor) error {
	if err := w.MakeDirs(to, host.Attributes{Mode: new(fs.FileMode(0o700))}); err != nil {
		return err
	}
	err := walk(from, 1, func(e entry) error {
		info, err := e.Info()
		if err != nil {
			return err
		}
		return copyTree(w, e.path, filepath.Join(to, e.Name()), info, attributes)
	})
	if err != nil {
		return err
	}
	return w.SetAttributes(to, attributes(info))
}
