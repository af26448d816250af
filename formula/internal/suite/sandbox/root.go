package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"formula/states/host"
)

// builder makes the new root. After the first error its steps do nothing.
type builder struct {
	scratch, root string
	layers        int
	err           error
}

// enterRoot leaves the process with no way to name a file of the real machine.
func enterRoot(p plan) error {
	umask := unix.Umask(0)
	defer unix.Umask(umask)
	mounted, err := os.ReadFile("/proc/self/mounts")
	b := &builder{scratch: p.Scratch, root: filepath.Join(p.Scratch, "root"), err: err}
	b.step("making mounts private", func() error { return unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") })
	b.step("mounting a tmpfs", func() error { return unix.Mount("tmpfs", b.scratch, "tmpfs", 0, "mode=700") })
	b.step("laying an overlay on /", func() error { return b.overlay("/") })
	for _, path := range mountPoints(string(mounted)) {
		if b.err == nil && !startsEmpty(path) {
			_ = b.copyMount(path) // one that takes no overlay, such as a FAT partition, is left out
		}
	}
	b.mountSystem()
	for _, folder := range p.Folders {
		if startsEmpty(folder) {
			b.step("laying an overlay on "+folder, func() error { return b.overlay(folder) })
		}
	}
	if p.Network {
		_ = b.copyFile("/etc/resolv.conf") // often a link into /run; a machine may have none
	}
	b.step("entering the new root", func() error {
		if err := os.Chdir(b.root); err != nil {
			return err
		}
		if err := unix.PivotRoot(".", "."); err != nil {
			return err
		}
		return errors.Join(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"))
	})
	return b.err
}

func (b *builder) step(what string, do func() error) {
	if b.err != nil {
		return
	}
	if err := do(); err != nil {
		b.err = fmt.Errorf("%s: %w", what, err)
	}
}

func startsEmpty(path string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return slices.Contains([]string{"proc", "sys", "dev", "run"}, top)
}

// mountPoints reads a table like /proc/mounts, and returns what is mounted below /, each after those above it.
func mountPoints(table string) []string {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	var paths []string
	for line := range strings.Lines(table) {
		if fields := strings.Split(line, " "); len(fields) > 2 && fields[1] != "/" && !slices.Contains([]string{"autofs", "nsfs", "proc", "sysfs"}, fields[2]) {
			paths = append(paths, unescape.Replace(fields[1]))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (b *builder) copyMount(path string) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return b.overlay(path)
	case err == nil && info.Mode().IsRegular(): // as a container's /etc/hosts is
		return b.copyFile(path)
	}
	return err
}

// copyFile goes through an os.Root, since a link in the copy still points into the real machine.
func (b *builder) copyFile(path string) error {
	content, err := os.ReadFile(path)
	if err != nil || b.err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(b.root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Remove(path[1:]); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return root.WriteFile(path[1:], content, info.Mode().Perm())
}

// overlay shows a folder of the machine at its own path in the new root, with every change kept in memory.
func (b *builder) overlay(path string) error {
	lower, err := os.Open(path) // named by its descriptor, since mount options cannot hold every name
	if err != nil {
		return err
	}
	defer lower.Close()
	info, err := lower.Stat()
	if err != nil {
		return err
	}
	b.layers++
	upper, work, target := filepath.Join(b.scratch, "upper"+strconv.Itoa(b.layers)), "work"+strconv.Itoa(b.layers), filepath.Join(b.root, path)
	uid, gid := host.Owner(info)
	err = errors.Join(os.Chdir(b.scratch), os.Mkdir(upper, 0o700), os.Chown(upper, uid, gid), os.Chmod(upper, info.Mode()), os.Mkdir(work, 0o700), os.MkdirAll(target, 0o755))
	if err != nil {
		return err
	}
	options := fmt.Sprintf("lowerdir=/proc/self/fd/%d,upperdir=%s,workdir=%s", lower.Fd(), filepath.Base(upper), work)
	// Without redirect_dir a folder cannot be renamed, but not every kernel allows it.
	if unix.Mount("overlay", target, "overlay", unix.MS_NODEV, options+",redirect_dir=on") == nil {
		return nil
	}
	return unix.Mount("overlay", target, "overlay", unix.MS_NODEV, options)
}

func (b *builder) mount(kind, path string, flags uintptr, options string) {
	b.step("mounting "+path, func() error {
		if err := os.MkdirAll(b.root+path, 0o755); err != nil {
			return err
		}
		return unix.Mount(kind, b.root+path, kind, flags, options)
	})
}

// bind shows source at a path of the new root, where its attributes cannot be changed.
func (b *builder) bind(source, path string) error {
	if err := unix.Mount(source, b.root+path, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	return unix.Mount("", b.root+path, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
}

// mountSystem gives the root a /proc and /sys that cannot change the kernel, a /dev with no disks, and a /run with no init system.
func (b *builder) mountSystem() {
	b.mount("proc", "/proc", 0, "")
	for _, path := range []string{"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus", "/proc/fs", "/proc/acpi", "/proc/scsi"} {
		if _, err := os.Stat(b.root + path); err == nil {
			b.step("protecting "+path, func() error { return b.bind(b.root+path, path) })
		}
	}
	b.mount("sysfs", "/sys", unix.MS_RDONLY, "")
	b.mount("tmpfs", "/run", 0, "mode=755")
	b.mount("tmpfs", "/run/lock", 0, "mode=1777")
	b.mount("tmpfs", "/dev", 0, "mode=755")
	b.mount("tmpfs", "/dev/shm", 0, "mode=1777")
	b.mount("devpts", "/dev/pts", 0, "newinstance,ptmxmode=666")
	for _, device := range []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"} {
		b.step("adding "+device, func() error {
			if err := os.WriteFile(b.root+device, nil, 0o666); err != nil {
				return err
			}
			return b.bind(device, device)
		})
	}
	for name, target := range map[string]string{"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"} {
		b.step("adding /dev/"+name, func() error { return os.Symlink(target, b.root+"/dev/"+name) })
	}
}
