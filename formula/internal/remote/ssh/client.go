// Package ssh starts formula on another host through the system's OpenSSH client.
package ssh

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"formula/formula/internal/input/config"
	"formula/formula/internal/remote/roster"
	"formula/states/host"
)

// Client holds what all the connections of one command share.
type Client struct {
	IgnoreHostKeys bool // accept an unknown or changed host key
	NoHostKeys     bool // and record none
	Interactive    bool // ssh may ask its questions on the terminal
	Wipe           bool // leave no binary on the target
	PreFlight      bool // run each host's ssh_pre_flight script even where the binary is in place

	builds    sync.Map     // architecture -> func() (build, error)
	lastLogin atomic.Int64 // when a host last let us in, in Unix nanoseconds
}

// Failure is a connection that ended before it had done its work.
type Failure struct {
	Reason string // for a person: what went wrong, and what to do
	Exit   host.Exit

	dropped bool // by a busy server, before the login
}

func (f *Failure) Error() string { return f.Reason }

// exitSSH is the status of ssh itself failing.
const exitSSH = 255

// command prepares ssh, with more flags of its own, to run a line in the host's login shell.
func (c *Client) command(ctx context.Context, h *roster.Host, line string, flags ...string) (*exec.Cmd, error) {
	if h.Found.Unusable != "" {
		return nil, &Failure{Reason: h.Found.Unusable, Exit: host.Exit{Code: exitSSH}}
	}
	args := slices.Concat(c.arguments(h), flags, []string{"-e", "none", "--", h.Address, line})
	command := exec.CommandContext(ctx, "ssh", args...)
	if command.Err != nil {
		return nil, errors.New("the OpenSSH client, ssh, is not on PATH")
	}
	command.WaitDelay = time.Second // a ControlPersist master or a proxy may keep the pipes open
	// In a session of its own, ssh has no terminal to ask on, and Ctrl-C reaches the target as a request to stop.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: !c.Interactive || hasSecret(h)}
	var err error
	command.Env, err = askpassEnviron(h)
	return command, err
}

// Raw runs a line in the host's login shell. An error means that ssh failed, not the line.
func (c *Client) Raw(ctx context.Context, h *roster.Host, line string, stdin []byte) (exit host.Exit, err error) {
	err = c.retryWhileBusy(ctx, h, func() error {
		exit, err = c.raw(ctx, h, line, stdin)
		return err
	})
	return exit, err
}

func (c *Client) raw(ctx context.Context, h *roster.Host, line string, stdin []byte) (host.Exit, error) {
	// ssh's own messages are kept apart, or a line that itself runs ssh could pass for a dropped login and run twice.
	log, err := os.CreateTemp("", "formula-ssh-")
	if err != nil {
		return host.Exit{}, err
	}
	defer os.Remove(log.Name())
	defer log.Close()
	command, err := c.command(ctx, h, line, "-T", "-E", log.Name())
	if err != nil {
		return host.Exit{}, err
	}
	var stdout, stderr strings.Builder
	command.Stdin = bytes.NewReader(stdin)
	command.Stdout = &stdout
	command.Stderr = &stderr
	if err := command.Run(); command.ProcessState == nil || ctx.Err() != nil {
		return host.Exit{}, cmp.Or(context.Cause(ctx), err)
	}
	logged, err := io.ReadAll(log)
	exit := host.Exit{Code: command.ProcessState.ExitCode(), Stdout: stdout.String()}
	exit.Stderr = string(logged) + stderr.String()
	if exit.Code == exitSSH && exit.Stdout == "" && exit.Stderr != "" {
		dropped := droppedBeforeLogin(string(logged)) && droppedBeforeLogin(exit.Stderr)
		return exit, &Failure{Reason: explain(h, exit.Stderr), Exit: exit, dropped: dropped}
	}
	return exit, err
}

// explain adds what to do to ssh's own words.
func explain(h *roster.Host, stderr string) string {
	words := strings.TrimSpace(strings.ReplaceAll(stderr, "\r", ""))
	unverified := strings.Contains(words, "Host key verification failed")
	switch {
	case unverified && strings.Contains(words, "REMOTE HOST IDENTIFICATION HAS CHANGED"):
		return words + "\nThe host key of " + h.Address + " has changed. " +
			"If you expected that, remove the old key with ssh-keygen -R, or pass --ignore-host-keys."
	case unverified:
		return words + "\nThe host key of " + h.Address + " is not in known_hosts. " +
			"Log in once with ssh to check and add it, or pass --ignore-host-keys (-i) to accept it."
	case strings.Contains(words, "Permission denied ("):
		if _, err := os.Stat(config.ExpandHome(h.Priv)); h.HasKey() && err != nil {
			words += "\nThere is no key at " + h.Priv + "."
		}
		return words + "\nCheck the host's user, and its key (priv) or password (passwd)."
	}
	return words
}
