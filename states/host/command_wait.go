package host

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// Templates run many short commands. os/exec would start a goroutine to watch the context and one to read the output,
// and the threads that wake for them compete with the command. Here none starts until it is needed.

// supervise stops the process's group when ctx ends, and returns its Wait, which may be called more than once.
func supervise(ctx context.Context, process *exec.Cmd) (wait func() error) {
	group, ended := -process.Process.Pid, make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		_ = syscall.Kill(group, syscall.SIGTERM) // it may just have ended
		select {
		case <-ended:
		case <-time.After(grace):
			_ = syscall.Kill(group, syscall.SIGKILL)
		}
	})
	return sync.OnceValue(func() error {
		defer close(ended)
		err := process.Wait()
		if !spare() {
			return cmp.Or(err, ctx.Err())
		}
		return err
	})
}

// pipe carries a command's only output to the goroutine that runs it.
type pipe struct{ read, write *os.File }

func newPipe() (*pipe, error) {
	read, write, err := os.Pipe()
	return &pipe{read, write}, err
}

func (p *pipe) close() { _, _ = p.read.Close(), p.write.Close() }

// shortCommand is how long a command's output is read before anything waits for its exit.
const shortCommand = 100 * time.Millisecond

// drain reads until the output ends, or until a daemon has held it for the grace after the command's exit.
func (p *pipe) drain(into *capture, wait func() error) error {
	defer p.close()
	_ = p.write.Close()
	defer time.AfterFunc(shortCommand, func() {
		_ = wait() // Run gets the same error
		_ = p.read.SetReadDeadline(time.Now().Add(grace))
	}).Stop()
	_, err := into.ReadFrom(p.read)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return exec.ErrWaitDelay
	}
	return err
}
