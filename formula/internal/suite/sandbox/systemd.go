package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"
)

const (
	bootTimeout = 90 * time.Second

	// runtimeUnits comes before /etc in systemd's search path, and is no part of what "systemctl is-enabled" looks at.
	runtimeUnits = "/run/systemd/system.control"

	// quietTarget starts none of the services that the root has enabled.
	quietTarget = "formula-sandbox.target"
)

// findSystemd returns its path in a root, which is this machine's if image is "". It is "" if there is none.
func findSystemd(image string) string {
	for _, path := range []string{"/usr/lib/systemd/systemd", "/lib/systemd/systemd"} {
		resolved, _ := securejoin.SecureJoin(cmp.Or(image, "/"), path)
		if info, err := os.Stat(resolved); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}

// configureBoot writes, below /run, what makes the boot fit a throwaway root.
func configureBoot() error {
	files := map[string]string{
		quietTarget: "[Unit]\nRequires=basic.target\nAfter=basic.target\nWants=systemd-user-sessions.service\n",
		// As shipped, it also empties /tmp, where the checkout may be.
		"systemd-tmpfiles-setup.service.d/keep.conf": "[Service]\nExecStart=\n" +
			"ExecStart=-/usr/bin/env systemd-tmpfiles --create --boot --exclude-prefix=/dev\n",
		// systemd may not mount here. It does without most of a unit's mounts, but would refuse to start one
		// with these.
		"service.d/zz-formula-sandbox.conf": "[Service]\nBindPaths=\nBindReadOnlyPaths=\nTemporaryFileSystem=\n",
	}
	var all []error
	for name, content := range files {
		path := filepath.Join(runtimeUnits, name)
		all = append(all, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	}
	for _, path := range maskedAtBoot() {
		all = append(all, os.MkdirAll(filepath.Dir(path), 0o755), os.Symlink(os.DevNull, path))
	}
	return errors.Join(all...)
}

// maskedAtBoot lists the paths at which a link to /dev/null keeps the boot from mounting file systems,
// setting up hardware and firing timers. A unit that is only taken out of the boot can still be started by name.
func maskedAtBoot() []string {
	needed := []string{
		"dbus.socket", "systemd-journald.service", "systemd-journald.socket", "systemd-journald-dev-log.socket",
		"systemd-tmpfiles-setup.service",
	}
	masked := []string{runtimeUnits + "/tmp.mount", "/run/systemd/system-generators/systemd-fstab-generator"}
	for _, folder := range []string{"/etc", "/usr/local/lib", "/usr/lib", "/lib"} {
		for _, target := range []string{"sysinit", "local-fs", "basic", "sockets", "timers", "paths", "getty"} {
			wants := target + ".target.wants"
			entries, _ := os.ReadDir(filepath.Join(folder, "systemd/system", wants)) // most do not exist
			for _, entry := range entries {
				if !slices.Contains(needed, entry.Name()) {
					masked = append(masked, filepath.Join(runtimeUnits, wants, entry.Name()))
				}
			}
		}
	}
	slices.Sort(masked)
	return slices.Compact(masked)
}

// becomeSystemd starts the stage that waits for the boot, and replaces this process. It returns only an error.
func becomeSystemd(p plan) error {
	// A copy of this machine must not start a second of each of its servers and agents.
	target := quietTarget
	if p.Image != "" {
		target = "multi-user.target"
	}
	if _, err := startChild(p.arguments("boot")); err != nil {
		return err
	}
	// Only this thread outlives the exec, and the signal was asked for by another.
	if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0); err != nil {
		return err
	}
	if err := releaseStandardFiles(); err != nil {
		return err
	}
	path := findSystemd("")
	return syscall.Exec(path, []string{path, "--unit=" + target}, []string{"container=formula"})
}

// startAfterBoot waits until systemd has nothing left to start, and becomes the program. It returns only an error.
func startAfterBoot(ctx context.Context, p plan) error {
	ctx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	state := "offline"
	for state != "running" && state != "degraded" {
		if ctx.Err() != nil || state == "maintenance" {
			return fmt.Errorf("it did not finish starting within %v; its state is '%s'", bootTimeout, state)
		}
		time.Sleep(50 * time.Millisecond)
		output, err := exec.CommandContext(ctx, "systemctl", "is-system-running").Output()
		if errors.Is(err, exec.ErrNotFound) {
			return err
		}
		state = cmp.Or(strings.TrimSpace(string(output)), state)
	}
	fmt.Print(ready)
	return syscall.Exec(self, []string{p.Name}, os.Environ())
}

// Booted says whether systemd is process 1 of the sandbox that this process is in.
func Booted() bool {
	_, err := os.Stat(filepath.Join(runtimeUnits, quietTarget))
	return err == nil
}
