// Package sandbox runs this program again in a throwaway copy of the machine.
//
// The copy is an overlay of each mounted file system, whose changes are kept in memory, in namespaces of its own.
// It guards against a formula's ordinary effects, and is no defence against one that is written to break out.
package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
)

// InitName is the name under which the program must call Init.
const InitName = "formula-sandbox"

// self still names the program when its file is not in the copy.
const self = "/proc/self/exe"

// ErrUnavailable is what Run wraps when it could make no sandbox. Nothing has then run.
var ErrUnavailable = errors.New("cannot make a sandbox")

// exitUnavailable is the status of an Init that could not make the sandbox.
const exitUnavailable = 125

// Options describe a sandbox.
type Options struct {
	// Name is what the program is run as inside. With none, the sandbox is made and dropped.
	Name string
	// Network shares the machine's network, where the default is a loopback of the sandbox's own.
	Network bool
	// Folders are copied in even from below /run and /dev, which otherwise start empty.
	Folders []string
}

// plan is what Run tells Init.
type plan struct {
	Options
	Scratch string // an empty folder to mount on
}

// Run gives input to the program in a new sandbox, and returns its output. Every process inside ends with it.
func Run(ctx context.Context, o Options, input []byte) ([]byte, error) {
	if os.Geteuid() != 0 {
		return nil, fmt.Errorf("%w: it needs root, to give files their owners; use sudo", ErrUnavailable)
	}
	scratch, err := os.MkdirTemp("", "formula-sandbox-")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	defer os.Remove(scratch)
	encoded, err := json.Marshal(plan{o, scratch})
	if err != nil {
		return nil, err
	}
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, self)
	command.Args = []string{InitName, string(encoded)}
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(input), &stdout, &stderr
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		Setsid:     true, Pdeathsig: syscall.SIGKILL,
	}
	if !o.Network {
		command.SysProcAttr.Cloneflags |= syscall.CLONE_NEWNET
	}
	runtime.LockOSThread() // Pdeathsig follows the thread
	defer runtime.UnlockOSThread()
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("%w: the kernel refuses new namespaces (%w); a container needs --privileged for them", ErrUnavailable, cause(err))
	}
	err = command.Wait()
	switch said := strings.TrimSpace(stderr.String()); {
	case command.ProcessState.ExitCode() == exitUnavailable:
		return nil, fmt.Errorf("%w: %s", ErrUnavailable, said)
	case err != nil:
		return nil, fmt.Errorf("the sandbox ended early (%w): %s", err, said)
	}
	return stdout.Bytes(), nil
}

func cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}
