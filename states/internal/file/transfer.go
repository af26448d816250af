package file

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"

	"formula/states/host"
	"formula/states/internal/shared/filemode"
	"formula/states/internal/shared/source"
)

// move renames, or across file systems copies and then removes. It replaces what is at to.
func move(w host.Writer, from, to string) error {
	from = w.Path(from)
	to = w.Path(to)
	if err := refuseOverlap(w, from, to); err != nil {
		return err
	}
	info, err := w.Lstat(from)
	if err != nil {
		return err
	}
	if old, _ := describe(w, to, false); old != nil && (old.IsDir() || info.IsDir()) {
		if err := w.RemoveAll(to); err != nil {
			return err
		}
	}
	if err := w.Rename(from, to); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	if err := replaceWithCopy(w, from, to, info, keepingOwner(w)); err != nil {
		return err
	}
	return w.RemoveAll(from)
}

// refuseOverlap stops a copy or move that would destroy its own source, or never end.
func refuseOverlap(h host.Reader, from, to string) error {
	a := realName(h, from)
	b := realName(h, to)
	if isWithin(a, b) || isWithin(b, a) {
		return fmt.Errorf("%s and %s are the same, or one lies within the other", from, to)
	}
	return nil
}

// realName resolves the links in all but the last part of path.
func realName(h host.Reader, path string) string {
	return filepath.Join(realPath(h, parent(path)), filepath.Base(path))
}

// realPath resolves links as far as path exists, as Python's realpath does.
func realPath(h host.Reader, path string) string {
	const mostLinks = 40
	return followLinks(h, path, new(mostLinks))
}

// followLinks shares one count of links with the path's folders, since a link may lead below itself.
func followLinks(h host.Reader, path string, linksLeft *int) string {
	if !filepath.IsAbs(path) {
		here, _ := h.RealPath(".") // fails only without a working directory, and then nothing relative exists
		path = filepath.Join(here, path)
	}
	path = filepath.Clean(path)
	for *linksLeft > 0 {
		if real, err := h.RealPath(path); err == nil {
			return real
		}
		if path == "/" || !filepath.IsAbs(path) {
			break
		}
		path = filepath.Join(followLinks(h, parent(path), linksLeft), filepath.Base(path))
		target, err := h.Readlink(path)
		if err != nil {
			break
		}
		*linksLeft--
		if !filepath.IsAbs(target) {
			target = filepath.Join(parent(path), target)
		}
		path = target
	}
	return path
}

// attributesFor says what owner and mode the copy of a file gets.
type attributesFor func(original fs.FileInfo) host.Attributes

// keepingOwner keeps the mode, and the owner too where we may give files away.
func keepingOwner(h host.Reader) attributesFor {
	return func(original fs.FileInfo) host.Attributes {
		if h.UID() != 0 {
			return host.Attributes{Mode: new(filemode.Bits(original.Mode()))}
		}
		return inheriting(host.Attributes{}, original)
	}
}

// copyContent gives one file the content of another.
func copyContent(w host.Writer, from, to string, attributes host.Attributes) error {
	content, err := source.Local(w, from)
	if err != nil {
		return err
	}
	return content.SaveAs(w, to, attributes)
}

// replaceWithCopy finishes the copy, times and all, before it touches what is at to.
func replaceWithCopy(w host.Writer, from, to string, info fs.FileInfo, attributes attributesFor) error {
	staged := host.TemporaryName(parent(to) + "/")
	err := copyTree(w, from, staged, info, attributes)
	if old, _ := describe(w, to, false); err == nil && old != nil && (old.IsDir() || info.IsDir()) {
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
		target, err := w.Readlink(from)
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
		err = copyContent(w, from, to, attributes(info))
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
	err := walk(w, from, 1, func(e entry) error {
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
