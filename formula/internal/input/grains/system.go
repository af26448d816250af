package grains

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"formula/jinja/value"
	"formula/states/host"
)

const commandTimeout = 10 * time.Second

// output is what a program prints, or "" if it is missing or fails.
func output(h host.Reader, argv ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	text, _ := h.Output(ctx, argv...)
	return strings.TrimSpace(text)
}

func uname() *value.Dict {
	var name unix.Utsname
	_ = unix.Uname(&name) // fails only for a bad pointer
	text := unix.ByteSliceToString
	return value.NewDict(
		"kernel", text(name.Sysname[:]),
		"nodename", text(name.Nodename[:]),
		"kernelrelease", text(name.Release[:]),
		"kernelversion", text(name.Version[:]),
		"cpuarch", text(name.Machine[:]),
	)
}

func addSystem(grains *value.Dict, h host.Reader) {
	grains.SetLazy("machine_id", func() any {
		return cmp.Or(read("/etc/machine-id"), read("/var/lib/dbus/machine-id"))
	})
	grains.SetLazy("kernelparams", func() any { return kernelParameters(read("/proc/cmdline")) })
	// Templates ask whether selinux and systemd are among the grains, so only their values can be lazy.
	if h.Which("selinuxenabled") != "" {
		grains.SetLazy("selinux", selinux)
	}
	if h.Which("systemctl") != "" && h.Which("localectl") != "" {
		grains.SetLazy("systemd", func() any { return systemd(output(h, "systemctl", "--version")) })
	}
	grains.SetLazy("init", func() any { return initSystem(h) })
	grains.SetLazy("transactional", func() any { return h.Which("transactional-update") != "" })
	grains.SetLazy("zfs_support", func() any { return exists("/sys/module/zfs") })
	grains.SetLazy("efi", func() any { return exists("/sys/firmware/efi") })
	grains.SetLazy("efi-secure-boot", func() any {
		paths, _ := filepath.Glob("/sys/firmware/efi/efivars/SecureBoot-*")
		return len(paths) == 1 && strings.HasSuffix(read(paths[0]), "\x01")
	})
	grains.Set("ps", "ps -efHww")
}

func selinux() any {
	mode := "Disabled"
	switch read("/sys/fs/selinux/enforce") {
	case "0":
		mode = "Permissive"
	case "1":
		mode = "Enforcing"
	}
	return value.NewDict("enabled", mode != "Disabled", "enforced", mode)
}

// kernelParameters splits the kernel's command line into pairs of name and value. A bare flag's value is None.
func kernelParameters(line string) *value.List {
	parameters := value.NewList()
	words, _ := host.Split(line)
	for _, word := range words {
		parts := strings.Split(word, "=")
		parameter := value.Tuple{parts[0], nil}
		if len(parts) == 2 {
			parameter[1] = strings.Trim(parts[1], `"`)
		}
		parameters.Append(parameter)
	}
	return parameters
}

func systemd(banner string) *value.Dict {
	lines := strings.Split(banner, "\n")
	if words := strings.Fields(lines[0]); len(words) > 1 && len(lines) > 1 {
		return value.NewDict("version", words[1], "features", lines[1])
	}
	return value.NewDict("version", "UNDEFINED", "features", "")
}

func initSystem(h host.Reader) string {
	if exists("/run/systemd/system") {
		return "systemd"
	}
	argv := strings.Split(strings.TrimRight(read("/proc/1/cmdline"), "\x00"), "\x00")
	if program := h.Which(argv[0]); strings.HasSuffix(program, "bin/init") {
		content, _ := os.ReadFile(program)
		content = bytes.ToLower(content)
		for _, name := range []string{"upstart", "sysvinit", "systemd"} {
			if bytes.Contains(content, []byte(name)) {
				return name
			}
		}
	}
	for _, name := range []string{"supervisord", "dumb-init", "tini"} {
		if program := h.Which(name); program != "" && slices.Contains(argv, program) {
			return name
		}
	}
	if argv[0] == "runit" || slices.Contains(argv, "/sbin/my_init") {
		return "runit"
	}
	return "unknown"
}
