// Package lock keeps two state runs from changing one machine at once, whether the other is formula's or Salt's.
package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Options describe the run that wants the machine.
type Options struct {
	// Owner is the process whose descendants share the lock; 0 is this one.
	Owner int
	// SaltCache is the cachedir, where Salt lists its running jobs.
	SaltCache string
	// HasSalt says that a Salt is installed, even if it has never run.
	HasSalt bool
	// Waiting is told who holds the machine, once a wait has become long enough to notice.
	Waiting func(holder string)
}

// Take waits until no other run holds the machine, and keeps others out until release.
// The kernel frees the lock when its holder dies, so it is never stale.
func Take(ctx context.Context, o Options) (release func(), err error) {
	file, err := openFile(candidates())
	if err != nil {
		return nil, fmt.Errorf("cannot lock out other runs: %w", err)
	}
	var isNested bool
	err = o.waitWhile(ctx, func() (string, error) {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return "", err
		}
		holder := readNumber(file.Name(), "")
		isNested = isAncestor(holder) // a state of that run started this one, and waits for it
		if isNested {
			return "", nil
		}
		return fmt.Sprintf("another run (PID %d)", holder), nil
	})
	withdraw := func() {}
	if err == nil && !isNested {
		// The number is only a hint, so a full disk must not stop the run.
		_, _ = file.WriteAt(fmt.Appendf(nil, "%-10d\n", cmp.Or(o.Owner, os.Getpid())), 0)
		withdraw, err = o.joinSaltJobs(ctx)
	}
	release = func() {
		withdraw()
		_ = file.Close()
	}
	if err != nil {
		release()
		return nil, fmt.Errorf("cannot lock %s: %w", file.Name(), err)
	}
	return release, nil
}

// Running lists the state runs of other processes that hold the machine: Salt's, and this user's of formula.
func Running(saltCache string) []Job {
	runs := saltRuns(filepath.Join(saltCache, "proc"))
	file, err := openFile(candidates())
	if err != nil {
		return runs // no run could have locked it either
	}
	defer file.Close()
	isHeld := errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	holder := readNumber(file.Name(), "")
	if info, err := file.Stat(); err == nil && isHeld && holder != os.Getpid() {
		runs = append(runs, Job{Function: "state.apply", ID: jobID(info.ModTime()), PID: holder, IsFormula: true})
	}
	return runs
}

// candidates are the places of the lock, best first. Each user has their own, so that none can hold another's runs up.
func candidates() []string {
	uid := os.Geteuid()
	var paths []string
	if uid == 0 {
		paths = append(paths, "/run/formula.lock")
	}
	paths = append(paths, fmt.Sprintf("/tmp/formula-%d.lock", uid))
	if home, err := os.UserHomeDir(); err == nil {
		paths = append(paths, filepath.Join(home, fmt.Sprintf(".formula-%d.lock", uid)))
	}
	return paths
}

// openFile opens the first of the paths that can be written, and is a plain file of this user's.
func openFile(paths []string) (*os.File, error) {
	var reasons []error
	for _, path := range paths {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
		if err == nil {
			if isOwn(file) {
				return file, nil
			}
			_ = file.Close()
			err = fmt.Errorf("%s is not a plain file of this user's", path)
		}
		reasons = append(reasons, err)
	}
	return nil, errors.Join(reasons...)
}

func isOwn(file *os.File) bool {
	var stat syscall.Stat_t
	if err := syscall.Fstat(int(file.Fd()), &stat); err != nil {
		return false
	}
	return int(stat.Uid) == os.Geteuid() && stat.Mode&syscall.S_IFMT == syscall.S_IFREG && stat.Nlink == 1
}

const (
	pollInterval = 5 * time.Millisecond
	quietPolls   = 40 // before a wait is mentioned
)

// waitWhile asks who holds the machine until the answer is "".
func (o Options) waitWhile(ctx context.Context, holder func() (string, error)) error {
	for polls := 0; ctx.Err() == nil; polls++ {
		name, err := holder()
		if name == "" || err != nil {
			return err
		}
		if polls == quietPolls {
			o.Waiting(name)
		}
		time.Sleep(pollInterval)
	}
	return ctx.Err()
}

func isAncestor(pid int) bool {
	ancestor := os.Getppid()
	for ancestor > 0 && ancestor != pid {
		ancestor = readNumber(fmt.Sprintf("/proc/%d/status", ancestor), "\nPPid:")
	}
	return ancestor > 0
}

// readNumber returns the number that follows label in a file, or 0.
func readNumber(path, label string) int {
	content, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(content), label)
	line, _, _ := strings.Cut(rest, "\n")
	number, _ := strconv.Atoi(strings.TrimSpace(line))
	return number
}
