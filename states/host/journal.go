package host

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	journalVersion = 1
	entrySuffix    = ".entry"
)

// entryHeader is the first line of an entry of the journal. The file's old content follows it, and then the new.
type entryHeader struct {
	Version int         `json:"version"`
	Path    []byte      `json:"path"` // not a string, since JSON would change a name that is not UTF-8
	Inode   uint64      `json:"inode"`
	Mode    fs.FileMode `json:"mode"`
	UID     int         `json:"uid"`
	GID     int         `json:"gid"`
	OldSize int64       `json:"old_size"`
	NewSize int64       `json:"new_size"`
}

// journalEntry stands for a write in place that is under way. Its file is locked for as long as the writer lives.
type journalEntry struct {
	file *os.File
	path string
}

// journal saves a file's content, and what it is about to become. It returns nil where there can be no journal.
func (w writer) journal(path string, next *io.SectionReader) (*journalEntry, error) {
	if w.settings.Journal == "" {
		return nil, nil
	}
	entry, err := w.writeEntry(path, next)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS) {
		return nil, nil // as in a container whose root is read-only
	}
	return entry, err
}

func (w writer) writeEntry(path string, next *io.SectionReader) (*journalEntry, error) {
	old, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer old.Close()
	info, err := old.Stat()
	if err != nil {
		return nil, err
	}
	absolute, err := w.RealPath(path)
	if err != nil {
		return nil, err
	}
	folder := w.settings.Journal
	if err := NewCache(w, filepath.Dir(folder)).MakeDirs(folder); err != nil {
		return nil, err
	}
	d, err := newDraft(folder+"/", privateMode, Attributes{})
	if err != nil {
		return nil, err
	}
	header := entryHeader{
		Version: journalVersion,
		Path:    []byte(absolute),
		Inode:   statOf(info).Ino,
		Mode:    info.Mode(),
		OldSize: info.Size(),
		NewSize: next.Size(),
	}
	header.UID, header.GID = Owner(info)
	entry := &journalEntry{d.file, filepath.Join(folder, rand.Text()+entrySuffix)}
	err = errors.Join(unix.Flock(int(d.file.Fd()), unix.LOCK_EX), json.NewEncoder(d).Encode(header))
	if err == nil {
		_, err = io.Copy(d, io.MultiReader(io.LimitReader(old, info.Size()), next))
	}
	if err == nil {
		err = d.commit(entry.path, true)
	}
	if err != nil {
		d.discard()
		return nil, err
	}
	return entry, SyncFolder(folder)
}

// SyncFolder makes the names in a folder last through a power cut.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// close ends the write. One that failed is taken back first.
func (e *journalEntry) close(finished bool) error {
	if e == nil {
		return nil
	}
	defer e.file.Close()
	if finished {
		return os.Remove(e.path)
	}
	_, err := e.takeBack()
	return err
}

// Recover gives their old content back to the files that a killed run left half written, and returns their paths.
func Recover(journal string) (restored []string, err error) {
	names, _ := filepath.Glob(filepath.Join(journal, "*"+entrySuffix)) // mostly there is no such folder
	for _, name := range names {
		path, entryErr := recoverEntry(name)
		if path != "" {
			restored = append(restored, path)
		}
		err = errors.Join(err, entryErr)
	}
	return restored, err
}

func recoverEntry(name string) (restored string, err error) {
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil // its write has just ended
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return "", nil // its writer is alive
	}
	info, err := file.Stat()
	if err != nil || statOf(info).Nlink == 0 || int(statOf(info).Uid) != os.Geteuid() {
		return "", err
	}
	return (&journalEntry{file, name}).takeBack()
}

// takeBack restores the entry's file if it is half written, and removes the entry.
func (e *journalEntry) takeBack() (restored string, err error) {
	var header entryHeader
	decoder := json.NewDecoder(io.NewSectionReader(e.file, 0, 1<<20))
	if err := decoder.Decode(&header); err != nil || header.Version != journalVersion {
		return "", fmt.Errorf("%s is no journal entry of version %d", e.path, journalVersion)
	}
	start := decoder.InputOffset() + int64(len("\n"))
	old := io.NewSectionReader(e.file, start, header.OldSize)
	next := io.NewSectionReader(e.file, start+header.OldSize, header.NewSize)
	path := string(header.Path)
	target, err := os.OpenFile(path, os.O_RDWR|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return "", os.Remove(e.path)
	}
	if err != nil {
		return "", err
	}
	defer target.Close()
	info, err := target.Stat()
	if err != nil {
		return "", err
	}
	if statOf(info).Ino != header.Inode {
		return "", os.Remove(e.path) // it has been replaced whole
	}
	switch progressOf(io.NewSectionReader(target, 0, info.Size()), old, next) {
	case editedSince:
		return "", e.setAside(path, old)
	case halfWritten:
		if err := header.restore(target, old); err != nil {
			return "", err
		}
		restored = path
	}
	return restored, os.Remove(e.path)
}

func (h entryHeader) restore(target *os.File, old *io.SectionReader) error {
	if _, err := io.Copy(target, io.NewSectionReader(old, 0, old.Size())); err != nil {
		return err
	}
	if err := target.Truncate(old.Size()); err != nil {
		return err
	}
	now, err := target.Stat()
	if err != nil {
		return err
	}
	a := Attributes{Mode: &h.Mode, UID: &h.UID, GID: &h.GID}
	return errors.Join(narrowAccess(target, now, a), restoreMode(target, now, a), target.Sync())
}

// setAside keeps the old content for a person, since restoring it would lose their edit.
func (e *journalEntry) setAside(path string, old *io.SectionReader) error {
	kept := strings.TrimSuffix(e.path, entrySuffix) + "-" + filepath.Base(path)
	content := io.NewSectionReader(old, 0, old.Size())
	if err := NewWriter(New(nil)).WriteFile(kept, content, Attributes{Mode: new(privateMode)}); err != nil {
		return err
	}
	fault := fmt.Errorf("a write to %s was cut short, and the file has changed since; what it held is in %s", path, kept)
	return errors.Join(fault, os.Remove(e.path))
}

// progress is how far a write in place had come.
type progress int

const (
	whole       progress = iota // it has the old content, or the new
	halfWritten                 // each byte is of the one or the other
	editedSince
)

func progressOf(found, old, next *io.SectionReader) progress {
	if found.Size() > max(old.Size(), next.Size()) || found.Size() < min(old.Size(), next.Size()) {
		return editedSince
	}
	isOld := found.Size() == old.Size()
	isNew := found.Size() == next.Size()
	foundBytes := bufio.NewReader(found)
	oldBytes := bufio.NewReader(io.MultiReader(old, zeros{})) // room is reserved with zeros
	newBytes := bufio.NewReader(io.MultiReader(next, zeros{}))
	for range found.Size() {
		b, err := foundBytes.ReadByte()
		oldByte, oldErr := oldBytes.ReadByte()
		newByte, newErr := newBytes.ReadByte()
		if err != nil || oldErr != nil || newErr != nil || b != oldByte && b != newByte {
			return editedSince
		}
		isOld = isOld && b == oldByte
		isNew = isNew && b == newByte
	}
	if isOld || isNew {
		return whole
	}
	return halfWritten
}
