package history

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Store is the history of one host, as one user made it.
type Store struct {
	// Root holds a folder for each host name, since hosts may share a home folder.
	Root string

	// The oldest runs go when any of these is passed.
	MaxRuns  int
	MaxAge   time.Duration
	MaxBytes int64
}

// NewID returns the ID for a run that starts now.
func NewID() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
}

func (s Store) folder() string {
	name, _ := os.Hostname() // cannot fail on Linux
	return filepath.Join(s.Root, filepath.Clean("/"+name))
}

// checkPrivate refuses a folder that another user could have filled, since undo would act on what they put there.
func checkPrivate(folder string) error {
	info, err := os.Lstat(folder)
	if err != nil {
		return err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || info.Mode()&0o077 != 0 {
		return fmt.Errorf("%s is not a folder that only this user can enter", folder)
	}
	return nil
}

// create makes the folder of a record. A host may see one rollout more than once, so the ID may get a number.
func (s Store) create(id string) (folder string, err error) {
	if id != filepath.Base(id) || strings.HasPrefix(id, ".") {
		return "", fmt.Errorf("'%s' cannot be the ID of a run", id)
	}
	if err := os.MkdirAll(filepath.Dir(s.Root), 0o755); err != nil {
		return "", err
	}
	if err := os.MkdirAll(s.folder(), 0o700); err != nil {
		return "", err
	}
	if err := checkPrivate(s.folder()); err != nil {
		return "", err
	}
	folder = filepath.Join(s.folder(), id)
	for n := 2; ; n++ {
		err := os.Mkdir(folder, 0o700)
		if !errors.Is(err, fs.ErrExist) {
			return folder, cmp.Or(err, os.Mkdir(filepath.Join(folder, keptName), 0o700))
		}
		folder = filepath.Join(s.folder(), fmt.Sprintf("%s.%d", id, n))
	}
}

// List returns the runs, oldest first. Of those that finished, it reads only the header.
// A record that cannot be read gives an error, along with the others.
func (s Store) List() ([]*Record, error) {
	if err := checkPrivate(s.folder()); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	folders, err := os.ReadDir(s.folder())
	var records []*Record
	for _, folder := range folders {
		record, readErr := read(filepath.Join(s.folder(), folder.Name()), true)
		if readErr == nil {
			records = append(records, record)
		} else if !errors.Is(readErr, fs.ErrNotExist) { // its run was killed before it could change anything
			err = errors.Join(err, readErr)
		}
	}
	slices.SortStableFunc(records, func(a, b *Record) int { return a.Started.Compare(b.Started) })
	return records, err
}

// Find loads the run of that ID, or with "" the last one.
func (s Store) Find(id string) (*Record, error) {
	records, err := s.List()
	if id == "" && err != nil {
		return nil, err // the last may be the one that cannot be read
	}
	for _, record := range slices.Backward(records) {
		if id == "" || record.ID == id {
			return read(record.folder, false)
		}
	}
	return nil, cmp.Or(err, errors.New(strings.TrimSpace("the history has no run "+id)))
}

// IsRunning says whether a process is still at work on the record. That process keeps the folder locked.
func (r *Record) IsRunning() bool {
	folder, err := os.Open(r.folder)
	if err != nil {
		return false
	}
	defer folder.Close()
	return unix.Flock(int(folder.Fd()), unix.LOCK_SH|unix.LOCK_NB) != nil
}

// Forget removes the record, with all the content that it keeps.
func (r *Record) Forget() error {
	if r.IsRunning() {
		return fmt.Errorf("the run %s has not ended", r.ID)
	}
	return os.RemoveAll(r.folder)
}

// prune removes the oldest runs that are past a bound. It also drops the secrets that a killed run left.
func (s Store) prune() error {
	records, _ := s.List() // what cannot be read is not ours to remove
	var size int64
	var err error
	for newer, record := range slices.Backward(records) {
		newer = len(records) - 1 - newer
		size += record.Bytes
		switch {
		case record.IsRunning():
		case newer >= s.MaxRuns || size > s.MaxBytes || time.Since(record.Started) > s.MaxAge:
			err = errors.Join(err, record.Forget())
		case !record.Sealed:
			err = errors.Join(err, sealFolder(record.folder))
		}
	}
	return err
}

// followRename moves a host's records to its new name, after a run has changed that.
func (s Store) followRename(from string) error {
	if err := os.MkdirAll(s.folder(), 0o700); err != nil {
		return err
	}
	records, err := os.ReadDir(from)
	for _, record := range records {
		err = errors.Join(err, os.Rename(filepath.Join(from, record.Name()), filepath.Join(s.folder(), record.Name())))
	}
	return cmp.Or(err, os.Remove(from))
}
