package ssh

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"formula/formula/internal/remote/roster"
	"formula/states/host"
)

// Connection is the stdin and stdout of `formula rpc` on a host.
type Connection struct {
	In     *bufio.Reader
	Out    io.WriteCloser
	Folder string // where the host keeps the binary

	host    *roster.Host
	command *exec.Cmd
	stdout  *os.File
	stderr  tail
	chatter tail // what came on stdout and was not for us
	kill    context.CancelCauseFunc
	killed  context.Context
	exited  chan struct{}
}

// Connect logs in and starts formula, sending it first if need be. The context bounds only that.
func (c *Client) Connect(ctx context.Context, h *roster.Host) (connection *Connection, err error) {
	err = c.retryWhileBusy(ctx, h, func() error {
		connection, err = c.connect(ctx, h, false)
		if err != nil && h.Sudo && strings.Contains(err.Error(), "must have a tty") { // sudo's requiretty
			connection, err = c.connect(ctx, h, true)
		}
		return err
	})
	return connection, err
}

func (c *Client) connect(ctx context.Context, h *roster.Host, terminal bool) (*Connection, error) {
	connection, err := c.start(h, terminal)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { connection.kill(context.Cause(ctx)) })()
	if err := c.shakeHands(ctx, connection); err != nil {
		return nil, connection.Fail(err)
	}
	return connection, nil
}

func (c *Client) start(h *roster.Host, terminal bool) (connection *Connection, err error) {
	connection = &Connection{host: h, exited: make(chan struct{})}
	connection.killed, connection.kill = context.WithCancelCause(context.Background())
	mode := "-T"
	if terminal {
		mode = "-tt"
	}
	connection.command, err = c.command(connection.killed, h, c.remoteLine(h, terminal), mode)
	if err != nil {
		return nil, err
	}
	connection.Out, err = connection.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	// A pipe of our own, since Wait would close StdoutPipe's before the last message is read.
	stdout, sshStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer sshStdout.Close()
	connection.stdout = stdout
	connection.In = bufio.NewReaderSize(stdout, 64<<10)
	connection.command.Stdout = sshStdout
	connection.command.Stderr = &connection.stderr
	if err := connection.command.Start(); err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	go func() {
		_ = connection.command.Wait()                              // its status is read from ProcessState
		_ = stdout.SetReadDeadline(time.Now().Add(lastWordsGrace)) // a proxy that outlives ssh may hold the pipe
		close(connection.exited)
	}()
	return connection, nil
}

const (
	lastWordsGrace = 5 * time.Second
	exitGrace      = 5 * time.Second
)

// Close hangs up, which stops the run on the host, and waits for ssh to end.
func (c *Connection) Close() {
	_ = c.Out.Close()
	select {
	case <-c.exited:
	case <-time.After(exitGrace):
		c.kill(nil)
		<-c.exited
	}
	_ = c.stdout.Close()
}

// Kill ends ssh at once, which frees whoever reads from or writes to a host that has stalled.
func (c *Connection) Kill(why error) { c.kill(why) }

// Fail closes a connection that broke with err, and returns the best account of why.
func (c *Connection) Fail(err error) error {
	cause := context.Cause(c.killed)
	c.Close()
	exit := host.Exit{Code: c.command.ProcessState.ExitCode(), Stdout: c.chatter.String(), Stderr: c.stderr.String()}
	if exit.Code <= 0 {
		exit.Code = exitSSH
	}
	reason := cmp.Or(cause, err).Error()
	if cause == nil && errors.Is(err, errHungUp) {
		silent := fmt.Sprintf("ssh ended with status %d before formula started", exit.Code)
		reason = cmp.Or(explain(c.host, exit.Stdout+exit.Stderr), silent)
	} else if words := strings.TrimSpace(exit.Stderr); words != "" {
		reason += "\n" + words
	}
	return &Failure{Reason: reason, Exit: exit, dropped: c.Folder == "" && droppedBeforeLogin(exit.Stderr)}
}

// tail keeps the last of what is written to it.
type tail struct {
	mutex sync.Mutex
	text  []byte
}

const tailLength = 4096

func (t *tail) Write(more []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = append(t.text, more...)
	t.text = t.text[max(0, len(t.text)-tailLength):]
	return len(more), nil
}

func (t *tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return string(t.text)
}
