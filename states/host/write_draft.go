package host

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// draft is a file being written. Where the file system allows, it has no name until it is whole,
// so that a kill leaves nothing behind.
type draft struct {
	file   *os.File
	folder string // "" or ending in a slash
	name   string // "" while it has none
}

// temporaryError is a fault of a draft, whose name would mean nothing to the user.
type temporaryError struct{ cause error }

func (e *temporaryError) Error() string { return e.cause.Error() }
func (e *temporaryError) Unwrap() error { return e.cause }

func withoutName(err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return &temporaryError{err}
}

func newDraft(folder string, mode fs.FileMode, a Attributes) (*draft, error) {
	d := &draft{folder: folder}
	if a.Check == nil && d.openUnnamed(mode) {
		return d, nil
	}
	d.name = TemporaryName(folder) + a.CheckSuffix
	var err error
	if d.file, err = os.OpenFile(d.name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode); err != nil {
		return nil, withoutName(err)
	}
	return d, nil
}

// TemporaryName returns an unused name after prefix. Its dot hides it from programs that load every file of a folder.
func TemporaryName(prefix string) string { return prefix + ".formula-" + rand.Text()[:12] }

func (d *draft) openUnnamed(mode fs.FileMode) bool {
	fd, err := unix.Open(d.folder+".", unix.O_TMPFILE|unix.O_RDWR|unix.O_CLOEXEC, uint32(mode))
	if err != nil {
		return false
	}
	d.file = os.NewFile(uintptr(fd), d.folder)
	// Naming it later goes through /proc, which a chroot may lack.
	if unix.Access(d.procPath(), unix.F_OK) != nil {
		d.discard()
		return false
	}
	return true
}

func (d *draft) procPath() string { return "/proc/self/fd/" + strconv.Itoa(int(d.file.Fd())) }

func (d *draft) Write(p []byte) (int, error) {
	n, err := d.file.Write(p)
	return n, withoutName(err)
}

// WriteString spares io.Copy a copy of the whole text.
func (d *draft) WriteString(text string) (int, error) {
	n, err := d.file.WriteString(text)
	return n, withoutName(err)
}

func (d *draft) link(name string) error {
	return unix.Linkat(unix.AT_FDCWD, d.procPath(), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}

// commit puts the draft at path.
func (d *draft) commit(path string, isNew bool) error {
	if err := d.file.Sync(); err != nil {
		return withoutName(err)
	}
	if d.name == "" {
		if isNew && d.link(path) == nil {
			return nil
		}
		name := TemporaryName(d.folder)
		if err := d.link(name); err != nil {
			return withoutName(err)
		}
		d.name = name
	}
	if err := unix.Rename(d.name, path); err != nil {
		return withoutName(err)
	}
	d.name = ""
	return nil
}

// discard closes the draft, and removes it unless it was committed. What mattered was synced, so errors do not.
func (d *draft) discard() {
	_ = d.file.Close()
	if d.name != "" {
		_ = os.Remove(d.name)
	}
}
