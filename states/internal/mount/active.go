package mount

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// mounted is a line of the kernel's table of mounts.
type mounted struct {
	id, parent, numbers, root, path, fstype, device string
	options, superOptions                           []string
}

func activeMounts() (mounts []mounted, err error) {
	table, err := os.ReadFile("/proc/self/mountinfo")
	for _, line := range strings.Split(string(table), "\n") {
		own, super, _ := strings.Cut(line, " - ")
		if a, b := strings.Split(own, " "), strings.Split(super, " "); len(a) > 5 && len(b) > 2 {
			mounts = append(mounts, mounted{
				id: a[0], parent: a[1], numbers: a[2], root: a[3], path: unescape(a[4]), fstype: b[0], device: unescape(b[1]),
				options: strings.Split(a[5], ","), superOptions: strings.Split(unescape(b[2]), ","),
			})
		}
	}
	return mounts, err
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
		return resolved
	}
	return path
}

// mountAt gives the topmost mount at path, or nil.
func mountAt(path string) (*mounted, error) {
	mounts, err := activeMounts()
	path = realPath(trimSlash(path))
	for _, m := range slices.Backward(mounts) {
		if m.path == path {
			return &m, nil
		}
	}
	return nil, err
}

// devicePath turns a tag such as UUID= or LABEL= into the device that has it.
func devicePath(env *states.Env, device string) (string, error) {
	tag, id, _ := strings.Cut(device, "=")
	if tag = strings.ToUpper(tag); !slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, tag) {
		return realPath(device), nil
	}
	path, err := env.Host.Output(env.Context, "findfs", tag+"="+strings.Trim(id, `"`))
	return realPath(strings.TrimSpace(path)), err
}

// isOf says whether the mount is of that device, or shows that folder or image.
func (m *mounted) isOf(env *states.Env, wanted row) (bool, error) {
	path, err := devicePath(env, wanted[deviceColumn])
	if err != nil {
		return false, err
	}
	if options := wanted.options(); slices.Contains(options, "bind") || slices.Contains(options, "rbind") {
		source, err := os.Stat(path)
		target, _ := os.Stat(m.path)
		return os.SameFile(source, target), err
	}
	if _, rest, isFUSE := strings.Cut(path, "#"); isFUSE {
		path = rest
	}
	// The table may call a device by a name that leads nowhere, such as /dev/root. Only a loop device has an image.
	block := "/sys/dev/block/" + m.numbers
	image, _ := os.ReadFile(block + "/loop/backing_file")
	names := []string{trimSlash(realPath(m.device)), "/dev/" + filepath.Base(realPath(block)), strings.TrimSpace(string(image))}
	return slices.Contains(names, trimSlash(path)), nil
}

func run(env *states.Env, user string, argv ...string) error {
	defer env.Run.HostChanged()
	exit, err := env.Host.Ask(env.Context, host.Command{Argv: argv, RunAs: user})
	if err != nil {
		return err
	}
	return exit.Err(argv[0])
}

func (r row) mount(env *states.Env, user string, moreOptions ...string) error {
	if r[deviceColumn] == "" {
		return run(env, user, "mount", "--", r[nameColumn])
	}
	argv := []string{"mount", "-o", strings.Join(append(r.options(), moreOptions...), ",")}
	if r[typeColumn] != "" {
		argv = append(argv, "-t", r[typeColumn])
	}
	return run(env, user, append(argv, "--", r[deviceColumn], r[nameColumn])...)
}

func unmount(env *states.Env, user, path string) error { return run(env, user, "umount", "--", path) }

func makeMountPoint(w host.Writer, path, user string) error {
	var owner host.Attributes
	if user != "" {
		account, err := host.LookupUser(user)
		if err != nil {
			return err
		}
		owner.UID = &account.UID
	}
	return w.MakeDirs(path, owner)
}

func activeSwaps() (*value.Dict, error) {
	table, err := os.ReadFile("/proc/swaps")
	swaps := value.NewDict()
	for line := range strings.Lines(string(table)) {
		if f := strings.Fields(line); len(f) == 5 && f[0] != "Filename" {
			swaps.Set(unescape(f[0]), value.NewDict("type", f[1], "size", f[2], "used", f[3], "priority", f[4]))
		}
	}
	return swaps, err
}

// swapOn activates a device unless it is active, and returns its statistics.
func swapOn(env *states.Env, device string, options ...string) (stats *value.Dict, isNew bool, err error) {
	swaps, err := activeSwaps()
	if err != nil || swaps.Has(device) {
		return swaps.Child(device), false, err
	}
	if err := run(env, "", slices.Concat([]string{"swapon"}, options, []string{"--", device})...); err != nil {
		return nil, false, err
	}
	if swaps, err = activeSwaps(); err == nil && !swaps.Has(device) {
		err = fmt.Errorf("the kernel does not list %s", device)
	}
	return swaps.Child(device), true, err
}
