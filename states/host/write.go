package host

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Attributes says how a file should end up. The zero value keeps all that the file has,
// and gives a new file the process's owner and what the umask allows.
type Attributes struct {
	Mode     *fs.FileMode
	UID, GID *int

	// The rest are for WriteFile alone.

	// ReplaceLink replaces a symbolic link at the path, where the default is to write what it points to.
	ReplaceLink bool
	// CutHardLinks makes a new file, and leaves the old one to its other names and to whoever has it open or mounted.
	// Without it, a file that anything else holds is written in place.
	CutHardLinks bool
	// Append adds the content to the end of the file, and keeps what others add meanwhile. It does not go with Check.
	Append bool
	// Check is given the path of the finished temporary file. An error leaves the target as it was.
	Check func(temporary string) error
	// CheckSuffix ends that path, for checkers that go by a file's extension.
	CheckSuffix string
	// BeforeChange is for a wrapper of the Writer. It is called when the content is ready and the target is untouched,
	// with the path that links lead to. An error leaves the target as it was.
	BeforeChange func(path string, inPlace bool) error
}

func (a Attributes) announce(path string, inPlace bool) error {
	if a.BeforeChange == nil {
		return nil
	}
	return a.BeforeChange(path, inPlace)
}

// WriteFile writes beside the target, sets owner, extended attributes and mode, syncs, and renames.
//
// It writes in place where a rename would lose something: a mount point, hard links, a file that a process or a
// container holds, a folder or an owner beyond our rights. The journal then makes the write safe against a kill.
func (w writer) WriteFile(path string, content io.Reader, a Attributes) error {
	path = w.Path(path)
	err := w.writeFile(path, content, a)
	if unnamed, ok := errors.AsType[*temporaryError](err); ok {
		return &fs.PathError{Op: "write", Path: path, Err: unnamed.cause}
	}
	return err
}

func (w writer) writeFile(path string, content io.Reader, a Attributes) error {
	path, old, err := findTarget(path, a.ReplaceLink)
	if err != nil {
		return err
	}
	if old != nil && !old.Mode().IsRegular() {
		return writeSpecial(path, content)
	}
	held := old != nil && !a.CutHardLinks && isHeld(path, old)
	if a.Append && held {
		return w.appendInPlace(path, content, a)
	}
	if a.Append && old != nil {
		start, err := os.Open(path)
		if err != nil {
			return err
		}
		defer start.Close()
		content = io.MultiReader(start, content)
	}
	draft, inPlace, err := w.startDraft(path, old, a)
	if err != nil {
		return err
	}
	defer draft.discard()
	if _, err := io.Copy(draft, content); err != nil {
		return err
	}
	inPlace = inPlace || held
	if !inPlace {
		if err := w.finishDraft(draft, path, old, a); err != nil {
			return err
		}
	}
	if a.Check != nil {
		if err := a.Check(draft.name); err != nil {
			return err
		}
	}
	if !inPlace {
		if err := a.announce(path, false); err != nil {
			return err
		}
		err := draft.commit(path, old == nil)
		isMountPoint := errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EXDEV)
		if old == nil || !isMountPoint {
			return err
		}
	}
	return w.overwrite(path, draft.file, old, a)
}

// findTarget follows links, dangling ones too. The information is nil when there is no file to inherit from.
func findTarget(path string, replaceLink bool) (string, fs.FileInfo, error) {
	const mostLinks = 40
	for range mostLinks {
		info, err := os.Lstat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return path, nil, nil
		case err != nil || info.Mode()&fs.ModeSymlink == 0:
			return path, info, err
		case replaceLink:
			return path, nil, nil
		}
		target, err := os.Readlink(path)
		if err != nil {
			return "", nil, err
		}
		if !filepath.IsAbs(target) {
			// Not Join: it would drop a ".." without looking at the links before it.
			folder, _ := filepath.Split(path)
			target = folder + target
		}
		path = target
	}
	return "", nil, &fs.PathError{Op: "write", Path: path, Err: syscall.ELOOP}
}

// startDraft opens the temporary file with its final owner, and says whether the target must be written in place.
func (w writer) startDraft(path string, old fs.FileInfo, a Attributes) (d *draft, inPlace bool, err error) {
	folder, _ := filepath.Split(path)
	mode := privateMode
	if old == nil && a.Mode == nil && w.settings.Umask == nil {
		mode = newFileMode // the kernel applies the umask, or the folder's default ACL
	}
	d, err = newDraft(folder, mode, a)
	isClosed := errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrNotExist)
	if old != nil && isClosed {
		d, err = newDraft(os.TempDir()+"/", privateMode, a)
		return d, true, err
	}
	if err != nil {
		return nil, false, err
	}
	if uid, gid := a.owner(old); uid != unchanged || gid != unchanged {
		err = d.file.Chown(uid, gid)
	}
	// A file that we may write but could not give back to its owner.
	inPlace = old != nil && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL))
	if err != nil && !inPlace {
		d.discard()
		return nil, false, withoutName(err)
	}
	return d, inPlace, nil
}

// finishDraft gives the draft its extended attributes and mode.
// It comes after the content, since a write clears set-id bits.
func (w writer) finishDraft(d *draft, path string, old fs.FileInfo, a Attributes) error {
	mode := a.Mode
	if old != nil {
		if err := copyXattrs(path, d.file); err != nil {
			return err
		}
		if mode == nil {
			mode = new(old.Mode())
		}
	} else if mode == nil && w.settings.Umask != nil {
		mode = new(newFileMode &^ *w.settings.Umask)
	}
	if mode == nil {
		return nil
	}
	return withoutName(d.file.Chmod(*mode))
}

// writeSpecial writes to a device or a pipe, which has no content to protect and must not be replaced.
func writeSpecial(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

const (
	privateMode   fs.FileMode = 0o600
	newFileMode   fs.FileMode = 0o666
	newFolderMode fs.FileMode = 0o777

	unchanged = -1 // as an id given to chown
)

// owner returns the ids to give chown: those asked for, or else those of old, which may be nil.
func (a Attributes) owner(old fs.FileInfo) (uid, gid int) {
	uid, gid = unchanged, unchanged
	if old != nil {
		uid, gid = Owner(old)
	}
	if a.UID != nil {
		uid = *a.UID
	}
	if a.GID != nil {
		gid = *a.GID
	}
	return uid, gid
}

func statOf(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

// Owner returns the user and group ids of a file that package os described.
func Owner(info fs.FileInfo) (uid, gid int) {
	stat := statOf(info)
	return int(stat.Uid), int(stat.Gid)
}
