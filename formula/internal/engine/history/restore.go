package history

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"formula/states/host"
)

// HasChanged says whether something other than the run has changed an entry's path, which undo would lose.
func (r *Record) HasChanged(entry *Entry) bool {
	if !entry.Known || entry.Lost != "" {
		return false
	}
	path := string(entry.Path)
	now, err := describeInPlace(path)
	if err != nil {
		return true
	}
	if entry.MovedFrom != "" { // it goes back with whatever edits it has gained, if its old name is free
		source, _ := describe(string(entry.MovedFrom))
		return (now == nil) != (entry.After == nil) || source != nil && r.lastEntryOf(entry.MovedFrom) == nil
	}
	isAsLeft := now.resembles(entry.After)
	if isAsLeft && now.isFile() && entry.Rewritten {
		if entry.After.Digest != "" {
			isAsLeft = now.Size == entry.After.Size && digestOf(path) == entry.After.Digest
		} else {
			isAsLeft = now.Size == entry.After.Size && now.Modified == entry.After.Modified
		}
	}
	return !isAsLeft && (entry.Carried || !r.isRestored(entry, now))
}

func (r *Record) lastEntryOf(path Name) *Entry {
	for _, entry := range slices.Backward(r.Entries) {
		if entry.Path == path {
			return entry
		}
	}
	return nil
}

func (r *Record) isRestored(entry *Entry, now *Node) bool {
	return now.resembles(entry.Before) && (entry.Kept == "" || r.hasOldContent(entry, now))
}

func (r *Record) hasOldContent(entry *Entry, now *Node) bool {
	return now.isFile() && now.Size == entry.Before.Size && digestOf(string(entry.Path)) == digestOf(r.keptPath(entry.Kept))
}

// Action says what restoring an entry would do: "" for nothing, or "remove", "restore" or "move back".
func (r *Record) Action(entry *Entry) string {
	now, _ := describeInPlace(string(entry.Path)) // restoring it reports the error
	switch {
	case entry.Carried, entry.Before == nil && now == nil:
		return ""
	case entry.MovedFrom != "":
		return "move back"
	case entry.Before == nil:
		return "remove"
	case entry.Flags != nil, !r.isRestored(entry, now):
		return "restore"
	case now.Modified == entry.Before.Modified, wasPutBack(entry, now):
		return ""
	}
	return "restore"
}

// wasPutBack says that a file with its old content has been written since the run, as by an earlier undo.
func wasPutBack(entry *Entry, now *Node) bool {
	return entry.Kept != "" && entry.After.isFile() && now.Modified != entry.After.Modified
}

// LeftError says why a path is left as it is. It is no failure.
type LeftError struct{ Reason string }

func (e *LeftError) Error() string { return e.Reason }

// Restorer puts entries back, newest first, through a writer.
type Restorer struct {
	record  *Record
	w       host.Writer
	folders []*Entry // their attributes come last, since they may forbid writing, and writing changes their times
}

// Restorer returns a restorer. Its caller must call Flush in the end.
func (r *Record) Restorer(w host.Writer) *Restorer { return &Restorer{record: r, w: w} }

// Restore makes an entry's path what it was before the run.
func (x *Restorer) Restore(entry *Entry) error {
	path := string(entry.Path)
	if entry.MovedFrom != "" {
		return x.moveBack(entry)
	}
	if entry.Before != nil {
		if err := x.makeFolderOf(path, entry.Number); err != nil {
			return err
		}
	}
	now, err := describeInPlace(path)
	if err != nil {
		return err
	}
	if entry.Flags != nil && now != nil { // an immutable file cannot be changed
		const locks = 0x10 | 0x20 // immutable, append only
		if err := x.w.SetFlags(path, *entry.Flags&^locks); err != nil {
			return err
		}
	}
	switch {
	case entry.Before == nil:
		return x.remove(path, now)
	case entry.Before.isFolder():
		return x.restoreFolder(entry, now)
	case entry.Before.isFile():
		return x.restoreFile(entry, now)
	}
	if err := x.restoreSpecial(entry, now); err != nil {
		return err
	}
	return x.restoreAttributes(entry, false)
}

func (x *Restorer) moveBack(entry *Entry) error {
	from := string(entry.MovedFrom)
	if err := errors.Join(x.Flush(), x.makeFolderOf(from, entry.Number)); err != nil {
		return err
	}
	if there, err := describe(from); there != nil || err != nil {
		return errors.Join(err, &LeftError{"something else is now at " + from})
	}
	return x.w.Rename(string(entry.Path), from)
}

// makeFolderOf brings back a folder ahead of its turn. That comes late if the run first changed only its attributes.
func (x *Restorer) makeFolderOf(path string, number int) error {
	folder := filepath.Dir(path)
	now, err := describeInPlace(folder)
	if now.isFolder() || err != nil {
		return err
	}
	for _, entry := range slices.Backward(x.record.Entries) {
		if entry.Number < number && string(entry.Path) == folder && entry.Before.isFolder() {
			return x.Restore(entry)
		}
	}
	return fmt.Errorf("its folder, %s, is gone", folder)
}

func (x *Restorer) remove(path string, now *Node) error {
	if now == nil {
		return nil
	}
	err := x.w.Remove(path)
	if errors.Is(err, syscall.ENOTEMPTY) || errors.Is(err, syscall.EBUSY) {
		return &LeftError{"the folder has gained other files"}
	}
	return err
}

func (x *Restorer) restoreFolder(entry *Entry, now *Node) error {
	if !now.isFolder() {
		if err := x.remove(string(entry.Path), now); err != nil {
			return err
		}
		if err := x.w.MakeDirs(string(entry.Path), host.Attributes{Mode: new(fs.FileMode(0o700))}); err != nil {
			return err
		}
	}
	x.folders = append(x.folders, entry)
	return nil
}

// Flush gives the folders that were restored their attributes.
func (x *Restorer) Flush() (err error) {
	for _, entry := range slices.Backward(x.folders) {
		err = errors.Join(err, x.restoreAttributes(entry, true))
	}
	x.folders = nil
	return err
}

// restoreFile leaves the time of a file whose content it replaces at now, so that programs see the change.
func (x *Restorer) restoreFile(entry *Entry, now *Node) error {
	path := string(entry.Path)
	if entry.Kept == "" {
		if !now.isFile() {
			return &LeftError{"it is gone, and the run had changed only its attributes"}
		}
		return x.restoreAttributes(entry, !entry.Known || entry.After.isFile() && now.Modified == entry.After.Modified)
	}
	if !now.isFile() {
		if err := x.remove(path, now); err != nil {
			return err
		}
	}
	kept := x.record.keptPath(entry.Kept)
	if original, _ := describe(kept); entry.Before.Shared && original != nil && original.Shared {
		// It is the old file itself, which its other hard links still name.
		if err := x.w.Link(kept, path); err != nil {
			return err
		}
		return x.restoreAttributes(entry, false)
	}
	if x.record.hasOldContent(entry, now) {
		return x.restoreAttributes(entry, true)
	}
	content, err := os.Open(kept)
	if err != nil {
		return err
	}
	defer content.Close()
	before := entry.Before
	a := host.Attributes{Mode: &before.Mode, UID: &before.UID, GID: &before.GID, ReplaceLink: true, CutHardLinks: !entry.Edited}
	err = x.w.WriteFile(path, content, a)
	if errors.Is(err, syscall.ENOSPC) && x.w.Link(kept, path) == nil { // a link needs no room
		err = nil
	}
	if err != nil {
		return err
	}
	return x.restoreAttributes(entry, !now.isFile())
}

func (x *Restorer) restoreSpecial(entry *Entry, now *Node) error {
	path := string(entry.Path)
	before := entry.Before
	if now != nil && now.Mode.Type() == before.Mode.Type() && now.Target == before.Target && now.Device == before.Device {
		return nil
	}
	isLink := before.Mode&fs.ModeSymlink != 0
	if now.isFolder() || !isLink {
		if err := x.remove(path, now); err != nil {
			return err
		}
	}
	switch {
	case isLink:
		return x.w.Symlink(string(before.Target), path)
	case before.Mode&fs.ModeNamedPipe != 0:
		return x.w.MakeNode(path, unix.S_IFIFO, 0, host.Attributes{Mode: new(fs.FileMode(0))})
	case before.Mode&fs.ModeCharDevice != 0:
		return x.w.MakeNode(path, unix.S_IFCHR, before.Device, host.Attributes{Mode: new(fs.FileMode(0))})
	case before.Mode&fs.ModeDevice != 0:
		return x.w.MakeNode(path, unix.S_IFBLK, before.Device, host.Attributes{Mode: new(fs.FileMode(0))})
	}
	return &LeftError{"only the program that listens on a socket can make it"}
}

func (x *Restorer) restoreAttributes(entry *Entry, withTime bool) error {
	path := string(entry.Path)
	before := entry.Before
	now, err := describeInPlace(path)
	if now == nil || now.Mode.Type() != before.Mode.Type() {
		return err // an older entry of the same step has had the last word
	}
	if now.UID != before.UID || now.GID != before.GID || now.Mode != before.Mode {
		owner := host.Attributes{UID: &before.UID, GID: &before.GID, Mode: &before.Mode}
		if before.Mode&fs.ModeSymlink != 0 {
			err = x.w.SetLinkOwner(path, owner)
		} else {
			err = x.w.SetAttributes(path, owner)
		}
	}
	err = errors.Join(err, x.restoreXattrs(path, before))
	if withTime && now.Modified != before.Modified {
		err = errors.Join(err, x.w.SetTimes(path, time.Time{}, time.Unix(0, before.Modified)))
	}
	if entry.Flags != nil {
		err = errors.Join(err, x.w.SetFlags(path, *entry.Flags))
	}
	return err
}

// restoreXattrs comes after the owner and the mode, which clear capabilities and change an ACL.
func (x *Restorer) restoreXattrs(path string, before *Node) error {
	now, err := describe(path)
	if now == nil {
		return err
	}
	for name := range now.Xattrs {
		if _, had := before.Xattrs[name]; !had {
			err = errors.Join(err, x.w.SetXattr(path, name, nil))
		}
	}
	for name, data := range before.Xattrs {
		if found, has := now.Xattrs[name]; !has || !bytes.Equal(found, data) {
			err = errors.Join(err, x.w.SetXattr(path, name, append([]byte{}, data...)))
		}
	}
	return err
}
