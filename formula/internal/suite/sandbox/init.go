package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// Init is the first process of a sandbox. It makes the root, runs the program in it, and returns the exit status.
func Init(args []string) int {
	runtime.LockOSThread() // capabilities are a thread's, and the program is started from this one
	var p plan
	if len(args) != 1 || json.Unmarshal([]byte(args[0]), &p) != nil || os.Getpid() != 1 {
		fmt.Fprintln(os.Stderr, InitName+" is started only by 'formula test --converge'")
		return exitUnavailable
	}
	err := enterRoot(p)
	if err == nil && !p.Network {
		err = raiseLoopback()
	}
	if err == nil {
		err = dropCapabilities(p.Network)
	}
	code := 0
	if err == nil && p.Name != "" {
		code, err = supervise(p.Name)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return exitUnavailable
	}
	return code
}

// supervise runs the program, and meanwhile reaps the orphans that daemons leave.
func supervise(name string) (int, error) {
	child, err := syscall.ForkExec(self, []string{name}, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	for err == nil || errors.Is(err, syscall.EINTR) {
		var status syscall.WaitStatus
		var pid int
		if pid, err = syscall.Wait4(-1, &status, 0, nil); pid == child && status.Signaled() {
			return 128 + int(status.Signal()), nil
		} else if pid == child {
			return status.ExitStatus(), nil
		}
	}
	return 0, fmt.Errorf("cannot run in it: %w", err)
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
		unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_KILL, unix.CAP_SETGID, unix.CAP_SETUID,
		unix.CAP_SETPCAP, unix.CAP_SETFCAP, unix.CAP_NET_BIND_SERVICE, unix.CAP_SYS_CHROOT, unix.CAP_AUDIT_WRITE,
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
	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	return os.NewSyscallError("capset", unix.Capset(&header, &sets[0]))
}

// Inside says whether this process is the one that a sandbox's Init started.
func Inside() bool {
	commandLine, _ := os.ReadFile("/proc/1/cmdline")
	return os.Getppid() == 1 && bytes.HasPrefix(commandLine, []byte(InitName+"\x00"))
}
