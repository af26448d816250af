package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// becomeInit is process 1 of a sandbox. It makes the root, has the program run in it, and returns the exit status.
func becomeInit(p plan) int {
	runtime.LockOSThread() // capabilities and the cgroup namespace are a thread's, and programs start from this one
	if err := enterRoot(p); err != nil {
		return fail(exitUnavailable, err)
	}
	if !p.Network {
		if err := raiseLoopback(); err != nil {
			return fail(exitUnavailable, err)
		}
	}
	if p.Image != "" { // this machine's PATH may lack the image's folders
		os.Setenv("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:"+os.Getenv("PATH"))
	}
	if p.Systemd {
		if err := errors.Join(joinControlGroup(), configureBoot()); err != nil {
			return fail(1, err)
		}
	}
	if err := dropCapabilities(p.Network); err != nil {
		return fail(exitUnavailable, err)
	}
	if p.Systemd {
		return fail(1, becomeSystemd(p))
	}
	fmt.Print(ready)
	if err := supervise(p.Name); err != nil {
		return fail(1, fmt.Errorf("cannot run in it: %w", err))
	}
	return 0
}

func startChild(arguments []string) (pid int, err error) {
	return syscall.ForkExec(self, arguments, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
}

// releaseStandardFiles leaves the caller's input and output to the child, so that the output ends with it.
func releaseStandardFiles() error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	return errors.Join(unix.Dup3(int(null.Fd()), 0, 0), unix.Dup3(int(null.Fd()), 1, 0))
}

// supervise runs the program, and meanwhile reaps the orphans that daemons leave.
func supervise(name string) error {
	child, err := startChild([]string{name})
	for err == nil || errors.Is(err, syscall.EINTR) {
		var status syscall.WaitStatus
		var pid int
		pid, err = syscall.Wait4(-1, &status, 0, nil)
		if pid == child && status.Signaled() {
			return fmt.Errorf("the program was ended by a signal: %v", status.Signal())
		}
		if pid == child {
			return nil
		}
	}
	return err
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("loopback: %w", err)
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return os.NewSyscallError("raising loopback", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

// dropCapabilities leaves programs what acts on the sandbox alone: not the clock, modules, devices, mounts or swap.
func dropCapabilities(sharedNetwork bool) error {
	kept := []uintptr{
		unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_KILL, unix.CAP_SETGID,
		unix.CAP_SETUID, unix.CAP_SETPCAP, unix.CAP_SETFCAP, unix.CAP_NET_BIND_SERVICE, unix.CAP_SYS_CHROOT,
		unix.CAP_AUDIT_WRITE, unix.CAP_SYS_PTRACE, unix.CAP_IPC_LOCK, unix.CAP_IPC_OWNER,
	}
	if !sharedNetwork {
		kept = append(kept, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW)
	}
	for capability := uintptr(0); ; capability++ {
		if slices.Contains(kept, capability) {
			continue
		}
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // past the last one that this kernel has
		} else if err != nil {
			return os.NewSyscallError("dropping capabilities", err)
		}
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	sets[0].Inheritable = 0
	sets[1].Inheritable = 0
	return os.NewSyscallError("capset", unix.Capset(&header, &sets[0]))
}
