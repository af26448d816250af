package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"formula/jinja/value"
)

// grace is how long a stopped command has to tidy up, and how long a daemon may hold a finished command's output open.
const grace = 2 * time.Second

// ErrTimeout is the error of a command that outlived its Timeout.
var ErrTimeout = errors.New("timed out")

// Command is a program to run. Only Argv is needed.
type Command struct {
	Argv       []string      // Argv[0] is looked for on the command's own PATH
	Dir        string        // "" for the host's
	Env        []string      // KEY=VALUE, over the host's variables; a bare KEY unsets one
	CleanEnv   bool          // Env alone, without the host's variables
	Stdin      io.Reader     // nil for /dev/null
	Stdout     io.Writer     // nil to collect it in the Exit
	MergeErr   bool          // stderr goes where stdout does
	RunAs      string        // "" for the host's
	Group      string        // "" for the user's own
	Umask      *fs.FileMode  // nil for the host's
	Timeout    time.Duration // 0 for none
	Background bool          // start it, drop its output and leave it running

	// Transaction marks a command that would leave damage if it were stopped, as dpkg would. Once started, it runs to
	// its end, even if the run is interrupted or formula itself is killed.
	Transaction bool
	// Edits lists the files that the command changes, if it changes nothing else. Its work can then be undone.
	Edits []string
}

// Exit is how a command ended. Code is minus the signal's number if one ended it.
type Exit struct {
	Code           int
	Stdout, Stderr string
	PID            int
}

// Err is nil for status 0, and otherwise an error with the program's own words.
func (e Exit) Err(program string) error {
	if e.Code == 0 {
		return nil
	}
	words := strings.TrimSpace(e.Stderr)
	if words == "" {
		words = strings.TrimSpace(e.Stdout)
	}
	return errors.New(strings.TrimSuffix(fmt.Sprintf("%s exited with status %d: %s", program, e.Code, words), ": "))
}

// Runner is a Reader's Ask or a Writer's Run, for code that prepares commands of both kinds.
type Runner func(ctx context.Context, c Command) (Exit, error)

func (r *reader) Output(ctx context.Context, argv ...string) (string, error) {
	return output(ctx, r.Ask, argv)
}

func (w writer) Do(ctx context.Context, argv ...string) (string, error) {
	return output(ctx, w.Run, argv)
}

func output(ctx context.Context, run Runner, argv []string) (string, error) {
	exit, err := run(ctx, Command{Argv: argv, Env: []string{"LC_ALL=C"}})
	if err == nil {
		err = exit.Err(argv[0])
	}
	return exit.Stdout, err
}

func (w writer) Run(ctx context.Context, c Command) (Exit, error) { return w.Ask(ctx, c) }

func (r *reader) Ask(ctx context.Context, c Command) (Exit, error) {
	if c.Background && ctx.Err() == nil {
		return r.runInBackground(context.WithoutCancel(ctx), c)
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("%w after %v", ErrTimeout, c.Timeout))
		defer cancel()
	}
	var stdout, stderr capture
	var outlet *pipe
	if c.Stdout == nil && c.MergeErr && c.Stdin == nil {
		var err error
		if outlet, err = newPipe(); err != nil {
			return Exit{}, fmt.Errorf("cannot collect a command's output: %w", err)
		}
		defer outlet.close()
		c.Stdout = outlet.write
	} else if c.Stdout == nil {
		c.Stdout = &stdout
	}
	var errorsTo io.Writer = &stderr
	if c.MergeErr {
		errorsTo = c.Stdout
	}
	process, err := r.start(ctx, c, errorsTo)
	if err != nil {
		return Exit{}, err
	}
	wait := supervise(ctx, process)
	if outlet != nil {
		err = outlet.drain(&stdout, wait)
	}
	err = cmp.Or(wait(), err)
	exit := Exit{Code: exitCode(process.ProcessState), Stdout: stdout.text.String(), Stderr: stderr.text.String(), PID: process.Process.Pid}
	var failed *exec.ExitError
	switch {
	case err != nil && ctx.Err() != nil:
		_ = syscall.Kill(-exit.PID, syscall.SIGKILL) // for children that ignored SIGTERM; there may be none
		err = context.Cause(ctx)
	case stdout.overflowed || stderr.overflowed:
		err = value.ErrTooLong
	case err == nil, errors.Is(err, exec.ErrWaitDelay), errors.As(err, &failed):
		return exit, nil
	}
	return exit, fmt.Errorf("%s was stopped: %w", c.Argv[0], err)
}

func (r *reader) runInBackground(ctx context.Context, c Command) (Exit, error) {
	c.Stdout = nil
	process, err := r.start(ctx, c, nil)
	if err != nil {
		return Exit{}, err
	}
	go process.Wait() //nolint:errcheck // Only reaps it: nobody is left to hear how it ended.
	return Exit{PID: process.Process.Pid}, nil
}

func (r *reader) start(ctx context.Context, c Command, stderr io.Writer) (*exec.Cmd, error) {
	l, err := r.prepare(c)
	if err != nil {
		return nil, err
	}
	for attempt := 0; ; attempt++ {
		if ctx.Err() != nil {
			return nil, fmt.Errorf("%s was not started: %w", c.Argv[0], context.Cause(ctx))
		}
		process := exec.Command(l.path)
		process.Args, process.Env, process.Dir = l.argv, l.environ, l.dir
		process.Stdin, process.Stdout, process.Stderr = c.Stdin, c.Stdout, stderr
		// A session of its own is a process group to stop, and has no terminal to prompt on.
		process.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: l.credential}
		process.WaitDelay = grace
		switch err := process.Start(); {
		case err == nil:
			return process, nil
		case errors.Is(err, syscall.ETXTBSY) && attempt < 50:
			// A parallel state's fork holds a script that was just written open, until its own exec.
			time.Sleep(2 * time.Millisecond)
		default:
			return nil, cannotRun(c.Argv[0], err)
		}
	}
}

func cannotRun(program string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("cannot run '%s': %w", program, err)
}

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}

// capture collects output up to the limit on a string. Past it the pipe closes, which ends an endless writer.
type capture struct {
	text       bytes.Buffer
	overflowed bool
}

func (c *capture) Write(data []byte) (int, error) {
	n, err := c.ReadFrom(bytes.NewReader(data))
	return int(n), err
}

// ReadFrom spares each command the 32 kB buffers of io.Copy.
func (c *capture) ReadFrom(pipe io.Reader) (int64, error) {
	n, err := c.text.ReadFrom(io.LimitReader(pipe, int64(value.MaxBytes+1-c.text.Len())))
	if c.text.Len() > value.MaxBytes {
		c.overflowed, c.text = true, bytes.Buffer{}
		return n, value.ErrTooLong
	}
	return n, err
}
