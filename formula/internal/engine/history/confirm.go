package history

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A run that waits to be confirmed is told by another process, through a link in its record's folder.
// Only one link can be made, so a confirmation that comes as the time runs out is either heard or refused.
const (
	verdictName = "verdict"
	confirmed   = "confirmed"
	expired     = "expired"

	pollInterval = 20 * time.Millisecond
)

// Confirm tells a run that waits that it may keep its changes.
func (r *Record) Confirm() error {
	verdict, err := r.decide(confirmed)
	if err == nil && verdict != confirmed {
		return errors.New("the confirmation came too late: the host is undoing the run")
	}
	return err
}

// AwaitConfirmation says whether Confirm is called before ctx ends.
func (r *Record) AwaitConfirmation(ctx context.Context) bool {
	for ctx.Err() == nil {
		if _, err := os.Lstat(filepath.Join(r.folder, verdictName)); err == nil {
			break
		}
		time.Sleep(pollInterval)
	}
	verdict, _ := r.decide(expired) // with no verdict, it is not confirmed
	return verdict == confirmed
}

// decide offers a verdict, and returns the one that stands.
func (r *Record) decide(verdict string) (string, error) {
	path := filepath.Join(r.folder, verdictName)
	if err := os.Symlink(verdict, path); !errors.Is(err, fs.ErrExist) {
		return verdict, err
	}
	return os.Readlink(path)
}
