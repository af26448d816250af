package python

import (
	"bufio"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"formula/formula/internal/engine/children"
	"formula/formula/internal/wire"
	"formula/jinja/value"
	"formula/states"
)

var (
	//go:embed boot.py
	boot string
	//go:embed all:lib
	library embed.FS
)

// ErrNotInstalled is why nothing can be loaded on a machine without it.
var ErrNotInstalled = errors.New("it needs python3, which is not installed")

// process is a running python3. Requests go to its descriptor 3 and come from 4, so that nothing it prints is in their way.
type process struct {
	peer    *wire.Peer
	pid     int
	output  *output
	environ *sharedEnviron

	lastCall atomic.Int64
	calls    sync.Map // id -> *states.Env

	endInput func() // asks Python to flush its files and exit
	hangUp   func()
	ended    chan struct{}
	status   string // how it ended
}

// start runs Python, which ends when ctx does or this process does.
func start(ctx context.Context, env *states.Env, handlers func(*process) map[string]wire.Handler) (*process, error) {
	program := env.Host.Which("python3")
	if program == "" {
		return nil, ErrNotInstalled
	}
	var pipes [3]struct{ read, write *os.File }
	for i := range pipes {
		var err error
		if pipes[i].read, pipes[i].write, err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	requests, replies, printed := pipes[0], pipes[1], pipes[2]
	command := exec.Command(program, "-B", "-", bytecodeFolder(env))
	command.Env, command.Dir = env.Host.Settings().Environ.Pairs(), env.Host.Settings().Dir
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(boot), printed.write, printed.write
	command.ExtraFiles = []*os.File{requests.read, replies.write}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}

	p := &process{output: relay(printed.read, env.Log), environ: share(env.Host.Settings().Environ), ended: make(chan struct{})}
	p.peer = wire.NewPeer(requests.write, handlers(p))
	p.peer.Exact.Store(true)
	p.endInput = func() { closeAll(requests.write) }
	p.hangUp = func() { closeAll(requests.write, replies.read) }
	started := make(chan error)
	go p.supervise(ctx, command, started)
	err := <-started
	closeAll(requests.read, replies.write, printed.write)
	if err != nil {
		p.hangUp()
		return nil, fmt.Errorf("cannot run %s: %w", program, err)
	}
	_, _ = requests.write.Write(packedLibrary()) // if Python has died, the first call says how
	go func() {
		if err := p.peer.Serve(bufio.NewReader(replies.read)); err != nil {
			p.hangUp()
		}
	}()
	return p, nil
}

// bytecodeFolder has the version of its format in its name. It may be deleted.
func bytecodeFolder(env *states.Env) string {
	if env.Opts.Text("cachedir") == "" {
		return ""
	}
	return filepath.Join(env.Host.Path(env.Opts.Text("cachedir")), "formula-python-1")
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// supervise keeps its thread, since the kernel sends Pdeathsig when the thread that forked ends.
// It goes by the exit and not by the pipes, which a forked child may hold open.
func (p *process) supervise(ctx context.Context, command *exec.Cmd, started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := command.Start(); err != nil {
		started <- err
		return
	}
	p.pid = command.Process.Pid
	defer children.Add(ctx)()
	started <- nil
	defer context.AfterFunc(ctx, func() { p.stop(0) })()
	_ = command.Wait()
	p.status = command.ProcessState.String()
	close(p.ended)
	p.hangUp()
}

// packedLibrary is what boot.py reads: a length, then each file's name and text.
func packedLibrary() []byte {
	var fields []string
	_ = fs.WalkDir(library, "lib", func(name string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(name, ".py") {
			text, _ := library.ReadFile(name)
			fields = append(fields, strings.TrimPrefix(name, "lib/"), string(text))
		}
		return nil
	})
	packed := strings.Join(fields, "\x00")
	return fmt.Appendf(nil, "%d\n%s", len(packed), packed)
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// call makes one request. Until it is answered, Python's questions are answered from env.
func (p *process) call(env *states.Env, method string, params *value.Dict) (*value.Dict, error) {
	id, outer := int(p.lastCall.Add(1)), questionOf(env)
	if outer.depth == mostDepth {
		return nil, fmt.Errorf("Python and formula call each other more than %d levels deep", mostDepth)
	}
	p.calls.Store(id, env)
	defer p.calls.Delete(id)
	params.Update(value.NewDict("call", id, "within", nil, "test", env.Test, "saltenv", env.Saltenv, "umask", nil, "environ", p.environ.changes()))
	if outer.from == p {
		params.Set("within", outer.id)
	}
	if env.Host.Settings().Umask != nil {
		params.Set("umask", int(*env.Host.Settings().Umask))
	}
	reply, err := p.peer.Call(env.Context, method, params)
	if env.Context.Err() != nil {
		p.stop(syscall.SIGTERM)
		return nil, fmt.Errorf("Python was cut short: %w", context.Cause(env.Context))
	}
	if err != nil && !canSend(params) {
		return nil, err
	} else if err != nil {
		p.stop(0)
		return nil, fmt.Errorf("Python ended unexpectedly (%s)%s", p.status, p.output.lastWords())
	}
	p.output.flush()
	answer, _ := reply.(*value.Dict)
	return answer, nil
}

// canSend says whether params fit in a message, so that a failure was the connection's.
func canSend(params *value.Dict) bool {
	data, err := wire.Encode(params, true)
	return err == nil && len(data) < wire.MaxMessage-64
}

// timeToEnd is how long Python has to flush its files and run its atexit handlers.
const timeToEnd = 5 * time.Second

// stop sends a signal, if not 0, to Python and its children. It then waits for Python's end, which it forces at last.
func (p *process) stop(signal syscall.Signal) {
	_ = syscall.Kill(-p.pid, signal)
	p.endInput()
	select {
	case <-p.ended:
	case <-time.After(timeToEnd):
		_ = syscall.Kill(-p.pid, syscall.SIGKILL)
		<-p.ended
	}
}
