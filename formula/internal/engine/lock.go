package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// lockPath is root's own, so that no other user can hold root's runs up. Others have one each.
func lockPath() string {
	if uid := os.Geteuid(); uid != 0 {
		return fmt.Sprintf("/tmp/formula-%d.lock", uid)
	}
	return "/run/formula.lock"
}

// lockMachine waits for the lock. The kernel frees it when its holder dies, so it is never stale.
func lockMachine(ctx context.Context, path string, owner int, log *slog.Logger) (release func(), err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot lock out other runs: %w", err)
	}
	release = func() { _ = file.Close() }
	for attempt := 0; ctx.Err() == nil; attempt++ {
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			_, _ = file.WriteAt(fmt.Appendf(nil, "%-10d\n", cmp.Or(owner, os.Getpid())), 0) // only a hint: a full disk must not stop the run
			return release, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
		holder := readNumber(path, "")
		if isAncestor(holder) { // a state of that run started this one, and waits for it
			return release, nil
		}
		if attempt == quietAttempts {
			log.Warn(fmt.Sprintf("Waiting for another run (PID %d) to finish", holder))
		}
		time.Sleep(lockInterval)
	}
	release()
	return nil, fmt.Errorf("cannot lock %s: %w", path, cmp.Or(ctx.Err(), err))
}

const (
	lockInterval  = 5 * time.Millisecond
	quietAttempts = 40
)

func isAncestor(pid int) bool {
	for ancestor := os.Getppid(); ancestor > 0; ancestor = readNumber(fmt.Sprintf("/proc/%d/status", ancestor), "\nPPid:") {
		if ancestor == pid {
			return true
		}
	}
	return false
}

// readNumber returns the number that follows label in a file, or 0.
func readNumber(path, label string) int {
	content, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(content), label)
	line, _, _ := strings.Cut(rest, "\n")
	number, _ := strconv.Atoi(strings.TrimSpace(line))
	return number
}
