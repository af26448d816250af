package host

import (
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
	Tee        io.Writer     // if set, it gets both streams too, as they come, from two goroutines
	MergeErr   bool          // stderr goes where stdout does
	RunAs      string        // "" for the host's
	Group      string        // "" for the user's own
	Umask      *fs.FileMode  // nil for the host's
	Timeout    time.Duration // 0 for none
	Background bool          // start it, drop its output and leave it running

	// Transaction marks a command that would leave damage if it were stopped, as dpkg would. Once started, it runs to
	// its end, even if the run is interrupted or formula itself is killed.
	Transaction bool
	// WholeOutput stops a command that prints more than a string can hold, since its output is needed as data.
	// Without it the command goes on, and the middle of its output is left out.
	WholeOutput bool
	// Edits lists the files that the command changes, if it changes nothing else. Its work can then be undone.
	Edits []string
}

func (c *Command) teed(stream io.Writer) io.Writer {
	if c.Tee == nil {
		return stream
	}
	return io.MultiWriter(stream, c.Tee)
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

func (w writer) Run(ctx context.Context, c Command) (Exit, error) { return w.run(ctx, c) }

func (r *reader) Ask(ctx context.Context, c Command) (Exit, error) {
	c.WholeOutput = true // a part of an answer is a wrong answer
	return r.run(ctx, c)
}

func (r *reader) run(ctx context.Context, c Command) (Exit, error) {
	if ctx.Err() != nil && len(c.Argv) > 0 {
		return Exit{}, fmt.Errorf("%s was not started: %w", c.Argv[0], context.Cause(ctx))
	}
	if c.Background || c.Transaction {
		ctx = context.WithoutCancel(ctx)
	}
	if c.Background {
		return r.runInBackground(c)
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("%w after %v", ErrTimeout, c.Timeout))
		defer cancel()
	}
	stdout := &capture{whole: c.WholeOutput}
	stderr := &capture{whole: c.WholeOutput}
	streams, err := openStreams(c, c.teed(cmp.Or(c.Stdout, io.Writer(stdout))), c.teed(stderr))
	if err != nil {
		return Exit{}, fmt.Errorf("cannot collect a command's output: %w", err)
	}
	defer streams.close()
	process, err := r.start(c, streams[0].write, streams[len(streams)-1].write)
	if err != nil {
		return Exit{}, err
	}
	wait := supervise(ctx, process)
	readErr := streams.collect(wait)
	waitErr := wait()
	exit := Exit{
		Code:   exitCode(process.ProcessState),
		Stdout: stdout.String(),
		Stderr: stderr.String(),
		PID:    process.Process.Pid,
	}
	_, exited := errors.AsType[*exec.ExitError](waitErr)
	switch {
	case ctx.Err() != nil && (waitErr != nil || streams.areHeld()):
		_ = syscall.Kill(-exit.PID, syscall.SIGKILL) // for children that ignored SIGTERM; there may be none
		err = context.Cause(ctx)
	case readErr != nil:
		err = readErr
	case waitErr == nil, exited, errors.Is(waitErr, exec.ErrWaitDelay):
		r.discardLaterOutput(streams)
		return exit, nil
	default:
		err = waitErr
	}
	return exit, fmt.Errorf("%s was stopped: %w", c.Argv[0], err)
}

// discardLaterOutput gives a reader to each pipe that a background job still holds. Without one, the job would die
// of SIGPIPE when it next prints. The reader is a process, since the job may outlive us, and it ends with the job.
func (r *reader) discardLaterOutput(streams streams) {
	for _, s := range streams {
		if s.held {
			_ = syscall.SetNonblock(int(s.read.Fd()), false)
			_, _ = r.runInBackground(Command{Argv: []string{"cat"}, Stdin: s.read, Dir: "/"}) // the command itself did well
		}
	}
}

func (r *reader) runInBackground(c Command) (Exit, error) {
	process, err := r.start(c, nil, nil)
	if err != nil {
		return Exit{}, err
	}
	go process.Wait() //nolint:errcheck // Only reaps it: nobody is left to hear how it ended.
	return Exit{PID: process.Process.Pid}, nil
}

func (r *reader) start(c Command, stdout, stderr io.Writer) (*exec.Cmd, error) {
	l, err := r.prepare(c)
	if err != nil {
		return nil, err
	}
	for attempt := 0; ; attempt++ {
		process := exec.Command(l.path)
		process.Args = l.argv
		process.Env = l.environ
		process.Dir = l.dir
		process.Stdin = c.Stdin
		process.Stdout = stdout
		process.Stderr = stderr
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
