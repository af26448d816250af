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

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"

	"formula/states/host"
)

// machineCopy is where a root that comes from an image has a copy of this machine.
const machineCopy = home + "/machine"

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
	b.step("mounting a tmpfs", func() error { return unix.Mount("tmpfs", b.scratch, "tmpfs", 0, "mode=700") })
	if p.Image == "" {
		b.copyMachine(string(mounted), p.Folders)
	} else {
		b.copyImage(p.Image, p.Folders)
	}
	if p.Network {
		_ = b.copyFile("/etc/resolv.conf") // often a link into /run; a machine may have none
	}
	b.step("making "+home, func() error { return os.MkdirAll(b.inRoot(home), 0o700) })
	root := b.root
	if p.Image != "" {
		b.root = b.inRoot(machineCopy)
		b.copyMachine(string(mounted), p.Folders)
	}
	b.step("entering the new root", func() error { return pivot(root) })
	return b.err
}

func pivot(root string) error {
	if err := os.Chdir(root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"))
}

// copyMachine lays an overlay on each file system in the table of mounts.
func (b *builder) copyMachine(mounted string, folders []string) {
	b.step("laying an overlay on /", func() error { return b.overlay("/", "/") })
	for _, path := range mountPoints(mounted) {
		if b.err == nil && !startsEmpty(path) {
			_ = b.copyMount(path) // one that takes no overlay, such as a FAT partition, is left out
		}
	}
	b.mountSystem()
	for _, folder := range folders {
		if startsEmpty(folder) {
			b.step("laying an overlay on "+folder, func() error { return b.overlay(folder, folder) })
		}
	}
}

// copyImage also gives the root this machine's names, which an image leaves to whoever runs it.
func (b *builder) copyImage(image string, folders []string) {
	b.step("laying an overlay on the image", func() error { return b.overlay(image, "/") })
	b.mountSystem()
	for _, folder := range folders {
		b.step("laying an overlay on "+folder, func() error { return b.overlay(folder, folder) })
	}
	_ = b.copyFile("/etc/hosts") // a machine may have neither
	_ = b.copyFile("/etc/hostname")
}

// inRoot is where a path of the new root is now. A link on the way is followed as it will be from inside.
func (b *builder) inRoot(path string) string {
	resolved, err := securejoin.SecureJoin(b.root, path)
	if err != nil {
		return "" // which no step can use
	}
	return resolved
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
	holdNoFiles := []string{"autofs", "nsfs", "proc", "sysfs"}
	var paths []string
	for line := range strings.Lines(table) {
		fields := strings.Split(line, " ")
		if len(fields) > 2 && fields[1] != "/" && !slices.Contains(holdNoFiles, fields[2]) {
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
		return b.overlay(path, path)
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

// overlay shows a folder of the machine at a path of the new root, with every change kept in memory.
func (b *builder) overlay(folder, path string) error {
	lower, err := os.Open(folder) // named by its descriptor, since mount options cannot hold every name
	if err != nil {
		return err
	}
	defer lower.Close()
	info, err := lower.Stat()
	if err != nil {
		return err
	}
	b.layers++
	upper := "upper" + strconv.Itoa(b.layers)
	work := "work" + strconv.Itoa(b.layers)
	target := b.inRoot(path)
	uid, gid := host.Owner(info)
	if err := os.Chdir(b.scratch); err != nil {
		return err
	}
	err = errors.Join(
		os.Mkdir(upper, 0o700), os.Chown(upper, uid, gid), os.Chmod(upper, info.Mode()),
		os.Mkdir(work, 0o700), os.MkdirAll(target, 0o755),
	)
	if err != nil {
		return err
	}
	options := fmt.Sprintf("lowerdir=/proc/self/fd/%d,upperdir=%s,workdir=%s", lower.Fd(), upper, work)
	// Without redirect_dir a folder cannot be renamed, but not every kernel allows it.
	if unix.Mount("overlay", target, "overlay", unix.MS_NODEV, options+",redirect_dir=on") == nil {
		return nil
	}
	return unix.Mount("overlay", target, "overlay", unix.MS_NODEV, options)
}

func (b *builder) mount(kind, path string, flags uintptr, options string) {
	b.step("mounting "+path, func() error {
		if err := os.MkdirAll(b.inRoot(path), 0o755); err != nil {
			return err
		}
		return unix.Mount(kind, b.inRoot(path), kind, flags, options)
	})
}

// bind shows source at a path of the new root, where its attributes cannot be changed.
func (b *builder) bind(source, path string) error {
	if err := unix.Mount(source, b.inRoot(path), "", unix.MS_BIND, ""); err != nil {
		return err
	}
	return unix.Mount("", b.inRoot(path), "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
}

// mountSystem gives the root a /proc and /sys that cannot change the kernel, a /dev with no disks, and an empty /run.
func (b *builder) mountSystem() {
	b.mount("proc", "/proc", 0, "")
	for _, name := range []string{"sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi"} {
		path := "/proc/" + name
		if _, err := os.Stat(b.inRoot(path)); err == nil {
			b.step("protecting "+path, func() error { return b.bind(b.inRoot(path), path) })
		}
	}
	b.mount("sysfs", "/sys", unix.MS_RDONLY, "")
	b.mount("tmpfs", "/run", 0, "mode=755")
	b.mount("tmpfs", "/run/lock", 0, "mode=1777")
	b.mount("tmpfs", "/dev", 0, "mode=755")
	b.mount("tmpfs", "/dev/shm", 0, "mode=1777")
	b.mount("devpts", "/dev/pts", 0, "newinstance,ptmxmode=666")
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		device := "/dev/" + name
		b.step("adding "+device, func() error {
			if err := os.WriteFile(b.inRoot(device), nil, 0o666); err != nil {
				return err
			}
			return b.bind(device, device)
		})
	}
	links := map[string]string{
		"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2",
	}
	for name, target := range links {
		b.step("adding /dev/"+name, func() error { return os.Symlink(target, b.inRoot("/dev")+"/"+name) })
	}
}
