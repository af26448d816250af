package host

import (
	"cmp"
	"context"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// supervise stops the process's group when ctx ends, and returns its Wait, which may be called more than once.
// Unlike exec.CommandContext it starts no goroutine until then, which counts where templates run many short commands.
func supervise(ctx context.Context, process *exec.Cmd) (wait func() error) {
	group := -process.Process.Pid
	ended := make(chan struct{})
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
