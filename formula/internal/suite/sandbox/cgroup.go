package sandbox

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const groupPrefix = "formula-sandbox-"

// controlGroup is the one that systemd is given, below the caller's own.
type controlGroup struct {
	parent  *os.Root
	name    string
	lock    *os.File // held while the group is in use
	members *os.File // its cgroup.procs
}

// newControlGroup mounts the hierarchy on scratch for a moment, since the machine may have it nowhere.
// The caller must be in a cgroup namespace of its own: a mount from the first one resets the hierarchy's options.
func newControlGroup(scratch string) (*controlGroup, error) {
	if err := unix.Mount("cgroup2", scratch, "cgroup2", 0, ""); err != nil {
		return nil, os.NewSyscallError("mount", err)
	}
	parent, err := os.OpenRoot(scratch)
	if err := errors.Join(err, unix.Unmount(scratch, unix.MNT_DETACH)); err != nil {
		return nil, err
	}
	// This lock keeps other keepers from taking the new group for an abandoned one before it has its own lock.
	turn, err := lockGroup(parent, ".", 0)
	if err != nil {
		return nil, err
	}
	defer turn.Close()
	removeAbandoned(parent)

	group := &controlGroup{parent: parent, name: groupPrefix + rand.Text()}
	if err := parent.Mkdir(group.name, 0o755); err != nil {
		return nil, err
	}
	group.lock, err = lockGroup(parent, group.name, 0)
	if err == nil {
		group.members, err = parent.OpenFile(group.name+"/cgroup.procs", os.O_WRONLY, 0)
	}
	if err != nil {
		group.remove()
		return nil, err
	}
	return group, nil
}

func lockGroup(parent *os.Root, name string, flags int) (*os.File, error) {
	folder, err := parent.Open(name)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX|flags); err != nil {
		folder.Close()
		return nil, err
	}
	return folder, nil
}

// removeAbandoned removes the groups of keepers that were themselves killed.
func removeAbandoned(parent *os.Root) {
	names, _ := fs.Glob(parent.FS(), groupPrefix+"*")
	for _, name := range names {
		if lock, err := lockGroup(parent, name, unix.LOCK_NB); err == nil {
			_ = removeGroups(parent, name)
			lock.Close()
		}
	}
}

// remove tries for a while, since a process counts as a member for a moment after it has ended.
func (g *controlGroup) remove() {
	deadline := time.Now().Add(10 * time.Second)
	for errors.Is(removeGroups(g.parent, g.name), unix.EBUSY) && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
	g.lock.Close()
}

// removeGroups removes a group and those below it, the deepest first.
func removeGroups(parent *os.Root, name string) error {
	var groups []string
	err := fs.WalkDir(parent.FS(), name, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			groups = append(groups, path)
		}
		return err
	})
	for _, path := range slices.Backward(groups) {
		err = errors.Join(err, parent.Remove(path))
	}
	return err
}

// joinControlGroup moves this process into the keeper's group, which the calling thread then sees as the top one.
func joinControlGroup() error {
	members := os.NewFile(passedFile, "cgroup.procs")
	defer members.Close()
	if _, err := members.WriteString("0"); err != nil {
		return err
	}
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	return os.NewSyscallError("mounting /sys/fs/cgroup", unix.Mount("cgroup2", "/sys/fs/cgroup", "cgroup2", 0, ""))
}
