package host

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// overwrite copies a finished draft over the target, once the target has room for it and the journal has both.
func (w writer) overwrite(path string, draft *os.File, old fs.FileInfo, a Attributes) (err error) {
	finished, err := draft.Stat()
	if err != nil {
		return withoutName(err)
	}
	size := finished.Size()
	target, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	if !isKernelFile(int(target.Fd())) {
		if err := a.announce(path, true); err != nil {
			return err
		}
		entry, journalErr := w.journal(path, io.NewSectionReader(draft, 0, size))
		if journalErr != nil {
			return fmt.Errorf("saving the old content of %s: %w", path, journalErr)
		}
		defer func() { err = errors.Join(err, entry.close(err == nil)) }()
	}
	if err := reserve(target, old.Size(), size); err != nil {
		return err
	}
	if err := narrowAccess(target, old, a); err != nil {
		return errors.Join(err, target.Truncate(old.Size()))
	}
	if _, err := io.Copy(target, io.NewSectionReader(draft, 0, size)); err != nil {
		return err
	}
	if size < old.Size() {
		if err := target.Truncate(size); err != nil {
			return err
		}
	}
	if err := restoreMode(target, old, a); err != nil {
		return err
	}
	if err := target.Sync(); !errors.Is(err, unix.EINVAL) { // /proc has nothing to sync
		return err
	}
	return nil
}

// appendInPlace adds content in a single write, which neither a kill nor another writer can split.
func (w writer) appendInPlace(path string, content io.Reader, a Attributes) (err error) {
	addition, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	target, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	old, err := target.Stat()
	if err != nil {
		return err
	}
	if err := a.announce(path, true); err != nil {
		return err
	}
	err = unix.Fallocate(int(target.Fd()), unix.FALLOC_FL_KEEP_SIZE, old.Size(), int64(len(addition)))
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	if err := narrowAccess(target, old, a); err != nil {
		return err
	}
	if _, err := target.Write(addition); err != nil {
		return err
	}
	if err := restoreMode(target, old, a); err != nil {
		return err
	}
	return target.Sync()
}

// reserve makes sure that size bytes fit, and leaves the content as it was if they do not.
func reserve(target *os.File, oldSize, size int64) error {
	if size == 0 {
		return nil
	}
	fd := int(target.Fd())
	err := unix.Fallocate(fd, unix.FALLOC_FL_KEEP_SIZE, 0, size)
	switch {
	case err == nil:
		return nil
	case !errors.Is(err, unix.EOPNOTSUPP):
		return &fs.PathError{Op: "write", Path: target.Name(), Err: err}
	case size <= oldSize || isKernelFile(fd):
		return nil
	}
	if _, err := io.CopyN(io.NewOffsetWriter(target, oldSize), zeros{}, size-oldSize); err != nil {
		return errors.Join(err, target.Truncate(oldSize))
	}
	return nil
}

// isKernelFile recognises /proc, /sys and their kin, which have no blocks, and act on each write.
func isKernelFile(fd int) bool {
	var system unix.Statfs_t
	return unix.Fstatfs(fd, &system) == nil && system.Blocks == 0
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// narrowAccess sets the owner, and leaves only the rights that both the old content and the new allow.
func narrowAccess(target *os.File, old fs.FileInfo, a Attributes) error {
	if a.Mode != nil && old.Mode()&*a.Mode != old.Mode() {
		if err := target.Chmod(old.Mode() & *a.Mode); err != nil {
			return err
		}
	}
	oldUID, oldGID := Owner(old)
	if uid, gid := a.owner(old); uid != oldUID || gid != oldGID {
		return target.Chown(uid, gid)
	}
	return nil
}

func restoreMode(target *os.File, old fs.FileInfo, a Attributes) error {
	mode := old.Mode()
	if a.Mode != nil {
		mode = *a.Mode
	}
	now, err := target.Stat()
	if err != nil || now.Mode() == mode {
		return err
	}
	return target.Chmod(mode)
}
