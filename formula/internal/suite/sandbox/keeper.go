package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// passedFile is the descriptor of the one file that a stage is handed beyond the standard three.
const passedFile = 3

// keep starts process 1, kills it when the caller lets go of the lifeline, and removes what the sandbox had.
func keep(ctx context.Context, p plan) int {
	runtime.LockOSThread() // Pdeathsig follows the thread
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	unix.CloseOnExec(passedFile)
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(passedFile, "lifeline"))
		cancel()
	}()
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fail(exitUnavailable, fmt.Errorf("making mounts private: %w", err))
	}
	scratch, err := os.MkdirTemp("", "formula-sandbox-")
	if err != nil {
		return fail(exitUnavailable, err)
	}
	defer os.Remove(scratch)
	p.Scratch = scratch

	first := initCommand(ctx, p)
	if p.Systemd {
		group, err := newControlGroup(scratch)
		if err != nil {
			return fail(1, fmt.Errorf("it needs a control group of version 2: %w", err))
		}
		defer group.remove()
		first.ExtraFiles = []*os.File{group.members}
	}
	if err := first.Start(); err != nil {
		return fail(exitUnavailable, refusedNamespaces(err))
	}
	os.Stdout.Close() // the caller reads it to its end
	_ = first.Wait()
	return first.ProcessState.ExitCode()
}

func initCommand(ctx context.Context, p plan) *exec.Cmd {
	command := exec.CommandContext(ctx, self)
	command.Args = p.arguments("init")
	command.Stdin = os.Stdin
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		Setsid:     true,
		Pdeathsig:  syscall.SIGKILL,
	}
	if !p.Network {
		command.SysProcAttr.Cloneflags |= syscall.CLONE_NEWNET
	}
	return command
}
