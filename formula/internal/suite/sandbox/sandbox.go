// Package sandbox runs this program again in a throwaway root: a copy of the machine, or of an image.
//
// The root is an overlay, whose changes are kept in memory, in namespaces of its own.
// It guards against a formula's ordinary effects, and is no defence against one that is written to break out.
//
// A sandbox is made in stages, each of which is this program under the name InitName:
//
//	keeper  stays outside, and cleans up however the caller ends
//	init    is process 1: it makes the root, and then reaps orphans or becomes systemd
//	boot    waits for systemd, and then becomes the program
package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// InitName is the name under which the program must call Init.
const InitName = "formula-sandbox"

// self still names the program when its file is not in the root.
const self = "/proc/self/exe"

// home is the sandbox's own folder in the root.
const home = "/run/formula-sandbox"

// ErrUnavailable is what Run wraps when it could make no sandbox. Nothing has then run.
var ErrUnavailable = errors.New("cannot make a sandbox")

// ErrNoBoot is what Run wraps when the root has systemd, but it did not start. The program has then not run.
var ErrNoBoot = errors.New("systemd cannot boot in the throwaway root")

// exitUnavailable is the status of a stage that could not make the sandbox.
const exitUnavailable = 125

// ready is what the last stage prints before the program starts.
const ready = "ready\n"

// Options describe a sandbox.
type Options struct {
	// Name is what the program is run as inside.
	Name string
	// Image is a folder to take the root from, in place of this machine's.
	Image string
	// Systemd makes it process 1, if the root has it.
	Systemd bool
	// Network shares the machine's network, where the default is a loopback of the sandbox's own.
	Network bool
	// Folders of this machine are copied in, even into an image, or below /run and /dev, which start empty.
	Folders []string
}

// plan is what one stage tells the next.
type plan struct {
	Options
	Stage   string
	Scratch string // an empty folder to mount on
}

// arguments is the command line of a stage.
func (p plan) arguments(stage string) []string {
	p.Stage = stage
	encoded, _ := json.Marshal(p) // it holds only strings and flags
	return []string{InitName, string(encoded)}
}

// Init runs the stage that args name, and returns its exit status.
func Init(ctx context.Context, args []string) int {
	var p plan
	if len(args) == 1 {
		_ = json.Unmarshal([]byte(args[0]), &p) // which leaves no stage
	}
	switch {
	case p.Stage == "keeper":
		return keep(ctx, p)
	case p.Stage == "init" && os.Getpid() == 1:
		return becomeInit(p)
	case p.Stage == "boot" && Inside():
		return fail(1, startAfterBoot(ctx, p))
	}
	return fail(exitUnavailable, errors.New(InitName+" is started only by 'formula test --converge'"))
}

func fail(status int, err error) int {
	fmt.Fprintln(os.Stderr, err)
	return status
}

// Run gives input to the program in a new sandbox, and returns its output. Every process inside ends with it.
func Run(ctx context.Context, o Options, input []byte) ([]byte, error) {
	if os.Geteuid() != 0 {
		return nil, fmt.Errorf("%w: it needs root, to give files their owners; use sudo", ErrUnavailable)
	}
	o.Systemd = o.Systemd && findSystemd(o.Image) != ""
	var stderr bytes.Buffer
	keeper := exec.Command(self)
	keeper.Args = plan{Options: o}.arguments("keeper")
	keeper.Stdin = bytes.NewReader(input)
	keeper.Stderr = &stderr
	keeper.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWCGROUP, Setsid: true}
	output, err := runKeeper(ctx, keeper)
	if err != nil {
		return nil, err
	}
	output, started := bytes.CutPrefix(output, []byte(ready))
	said := strings.TrimSpace(stderr.String())
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !started && keeper.ProcessState.ExitCode() == exitUnavailable:
		return nil, fmt.Errorf("%w: %s", ErrUnavailable, said)
	case !started && o.Systemd && said == "":
		return nil, fmt.Errorf("%w: it ended with %s", ErrNoBoot, keeper.ProcessState)
	case !started && o.Systemd:
		return nil, fmt.Errorf("%w: %s", ErrNoBoot, said)
	case len(output) == 0:
		return nil, fmt.Errorf("the sandbox ended early: %s", said)
	}
	return output, nil
}

// runKeeper reads the program's output to its end, and then has the keeper end the sandbox.
func runKeeper(ctx context.Context, keeper *exec.Cmd) ([]byte, error) {
	// The keeper waits for this pipe to close, which it also does when this process is killed.
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watched.Close()
	defer lifeline.Close()
	keeper.ExtraFiles = []*os.File{watched}
	stdout, err := keeper.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := keeper.Start(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, refusedNamespaces(err))
	}
	stop := context.AfterFunc(ctx, func() { lifeline.Close() })
	defer stop()
	output, err := io.ReadAll(stdout)
	lifeline.Close()
	_ = keeper.Wait() // Run goes by its status and by what it said
	return output, err
}

func refusedNamespaces(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("the kernel refuses new namespaces (%w); a container needs --privileged for them", err)
}

// Inside says whether this process is the one that a sandbox started.
func Inside() bool {
	_, err := os.Stat(home)
	return err == nil && os.Getppid() == 1
}

// Machine is where a sandbox that was made from an image has a throwaway copy of the machine, or else "".
// Programs that the image lacks can be run there.
func Machine() string {
	if _, err := os.Stat(machineCopy); err != nil {
		return ""
	}
	return machineCopy
}
