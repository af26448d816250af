package mount

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// mounted is a line of the kernel's table of mounts.
type mounted struct {
	id, parent, numbers, root, path, fstype, device string
	options, superOptions                           []string
	propagation                                     string // such as "shared:1 master:2"
}

func activeMounts(r host.Reader) (mounts []mounted, err error) {
	table, err := r.ReadFile("/proc/self/mountinfo")
	for line := range strings.SplitSeq(string(table), "\n") {
		before, after, _ := strings.Cut(line, " - ")
		own := strings.Split(before, " ")
		super := strings.Split(after, " ")
		if len(own) < 6 || len(super) < 3 {
			continue
		}
		mounts = append(mounts, mounted{
			id:           own[0],
			parent:       own[1],
			numbers:      own[2],
			root:         own[3],
			path:         unescape(own[4]),
			options:      splitOptions(own[5]),
			propagation:  strings.Join(own[6:], " "),
			fstype:       super[0],
			device:       unescape(super[1]),
			superOptions: splitOptions(unescape(super[2])),
		})
	}
	return mounts, err
}

// Points lists the paths that something is mounted on.
func Points(r host.Reader) (points []string) {
	mounts, _ := activeMounts(r) // without /proc, none is known
	for _, m := range mounts {
		points = append(points, m.path)
	}
	return points
}

// realPath follows the links of an absolute path that exists, and leaves any other as it is.
func realPath(r host.Reader, path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	if resolved, err := r.RealPath(path); err == nil {
		return resolved
	}
	return path
}

// mountAt gives the topmost mount at path, or nil.
func mountAt(r host.Reader, path string) (*mounted, error) {
	mounts, err := activeMounts(r)
	path = realPath(r, filepath.Clean(path))
	for _, m := range slices.Backward(mounts) {
		if m.path == path {
			return &m, nil
		}
	}
	return nil, err
}

// devicePath turns a tag such as UUID= or LABEL= into the device that has it.
func devicePath(env *states.Env, device string) (string, error) {
	tag, id, isTag := cutTag(device)
	if !isTag {
		return realPath(env.Host, device), nil
	}
	path, err := env.Host.Output(env.Context, "findfs", tag+"="+id)
	return realPath(env.Host, strings.TrimSpace(path)), err
}

// labelledTypes are the file systems whose device is only a label, which the kernel does not use.
const labelledTypes = `binfmt_misc bpf cgroup cgroup2 configfs debugfs devpts devtmpfs efivarfs fusectl hugetlbfs mqueue
	overlay proc pstore ramfs securityfs sysfs tmpfs tracefs`

// isOf says whether the mount is of that device, or shows that folder or image.
func (m *mounted) isOf(env *states.Env, wanted row) (bool, error) {
	path, err := devicePath(env, wanted[deviceColumn])
	if err != nil {
		return false, err
	}
	if wanted.isBind() {
		return sameFile(env.Host, path, m.path)
	}
	if slices.Contains(strings.Fields(labelledTypes), m.fstype) {
		return m.fstype == wanted[typeColumn], nil
	}
	if _, rest, isFUSE := strings.Cut(path, "#"); isFUSE {
		path = rest
	}
	// The table may call a device by a name that leads nowhere, such as /dev/root. Only a loop device has an image.
	image, _ := env.Host.ReadFile("/sys/dev/block/" + m.numbers + "/loop/backing_file")
	names := []string{
		trimSlash(realPath(env.Host, m.device)), "/dev/" + m.kernelName(env.Host), strings.TrimSpace(string(image)),
	}
	return slices.Contains(names, trimSlash(path)), nil
}

// kernelName is that of the mount's block device, such as sda1.
func (m *mounted) kernelName(r host.Reader) string {
	return filepath.Base(realPath(r, "/sys/dev/block/"+m.numbers))
}

func sameFile(r host.Reader, a, b string) (bool, error) {
	var found [2]*syscall.Stat_t
	for i, path := range []string{a, b} {
		info, err := r.Stat(path)
		if err != nil {
			return false, err
		}
		found[i] = info.Sys().(*syscall.Stat_t)
	}
	return found[0].Dev == found[1].Dev && found[0].Ino == found[1].Ino, nil
}

// holdsTheOnlyCopy says whether unmounting would destroy files, which are in memory and mounted nowhere else.
func (m *mounted) holdsTheOnlyCopy(r host.Reader) (bool, error) {
	if m.fstype != "tmpfs" && m.fstype != "ramfs" {
		return false, nil
	}
	mounts, err := activeMounts(r)
	isOther := func(other mounted) bool {
		return other.numbers == m.numbers && other.path != m.path && other.root == "/"
	}
	if err != nil || slices.ContainsFunc(mounts, isOther) {
		return false, err
	}
	files, err := r.ReadDir(m.path)
	return len(files) > 0, err
}

func activeSwaps(r host.Reader) (*value.Dict, error) {
	table, err := r.ReadFile("/proc/swaps")
	swaps := value.NewDict()
	for line := range strings.Lines(string(table)) {
		if f := strings.Fields(line); len(f) == 5 && f[0] != "Filename" {
			swaps.Set(unescape(f[0]), value.NewDict("type", f[1], "size", f[2], "used", f[3], "priority", f[4]))
		}
	}
	return swaps, err
}
