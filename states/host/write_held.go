package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// isHeld says whether anything would be left with the old content if a new file took this one's name.
func isHeld(path string, info fs.FileInfo) bool {
	if statOf(info).Nlink > 1 {
		return true
	}
	// A program that is running, or a file that we may replace but not write, cannot be written in place.
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return errors.Is(err, unix.EWOULDBLOCK) // a file server has a lease on it
	}
	defer unix.Close(fd)
	// The kernel grants a write lease only on a file that nobody else has open. Where it has no leases, we cannot know.
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_WRLCK); err != nil {
		return true
	}
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK) // closing the file drops it too
	return isBindMounted(path, info)
}

// isBindMounted looks for the file among the mounts of every process that we can see, and so of their containers.
func isBindMounted(path string, info fs.FileInfo) bool {
	processes, _ := filepath.Glob("/proc/[0-9]*") // the pattern is well formed
	searched := map[string]bool{}
	for _, process := range processes {
		namespace, err := os.Readlink(process + "/ns/mnt")
		if err == nil && searched[namespace] {
			continue
		}
		mounts, err := os.ReadFile(process + "/mountinfo")
		if err != nil {
			continue // it has ended
		}
		searched[namespace] = true
		if hasMountOf(process, string(mounts), filepath.Base(path), info) {
			return true
		}
	}
	return false
}

// hasMountOf reads mountinfo, whose fourth field is what was mounted and whose fifth is where: see proc(5).
func hasMountOf(process, mounts, name string, info fs.FileInfo) bool {
	for line := range strings.Lines(mounts) {
		fields := strings.Split(line, " ")
		if len(fields) < 5 || filepath.Base(mountEscapes.Replace(fields[3])) != name {
			continue
		}
		mounted, err := os.Stat(process + "/root" + mountEscapes.Replace(fields[4]))
		if err != nil || os.SameFile(mounted, info) { // another user's container may be closed to us
			return true
		}
	}
	return false
}

var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
