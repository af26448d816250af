// Package ssh starts formula on another host through the system's OpenSSH client.
package ssh

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"sync"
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

	builds sync.Map // architecture -> func() (build, error)
}

// Failure is a connection that ended before it had done its work.
type Failure struct {
	Reason string // for a person: what went wrong, and what to do
	Exit   host.Exit
}

func (f *Failure) Error() string { return f.Reason }

// exitSSH is the status of ssh itself failing.
const exitSSH = 255

func (c *Client) arguments(h *roster.Host) []string {
	var args []string
	option := func(when bool, settings ...string) {
		for i := 0; when && i < len(settings); i++ {
			args = append(args, "-o", settings[i])
		}
	}
	// ssh keeps the first value of an option, so these win over the user's, as in salt-ssh.
	option(h.Port != "", "Port="+h.Port)
	if h.User != "" {
		args = append(args, "-l", h.User)
	}
	if _, err := os.Stat(config.ExpandHome(h.Priv)); h.Priv != "agent-forwarding" && h.Priv != "" && !errors.Is(err, os.ErrNotExist) {
		args = append(args, "-i", config.ExpandHome(h.Priv))
	}
	option(h.IdentitiesOnly, "IdentitiesOnly=yes")
	option(c.IgnoreHostKeys || c.NoHostKeys, "StrictHostKeyChecking=no")
	option(c.NoHostKeys, "UserKnownHostsFile=/dev/null")
	option(hasSecret(h), "BatchMode=no", "NumberOfPasswordPrompts=1")
	option(!hasSecret(h) && !c.Interactive, "BatchMode=yes")
	option(true, h.SSHOptions...)
	option(true, fmt.Sprintf("ConnectTimeout=%.0f", math.Ceil(h.Timeout)), "ServerAliveInterval=15", "RemoteCommand=none")
	for forward := range strings.SplitSeq(h.RemotePortForwards, ",") {
		if forward != "" {
			args = append(args, "-R", forward)
		}
	}
	return args
}

// command prepares ssh to run a line in the host's login shell.
func (c *Client) command(ctx context.Context, h *roster.Host, terminal bool, line string) (*exec.Cmd, error) {
	mode := "-T"
	if terminal {
		mode = "-tt"
	}
	command := exec.CommandContext(ctx, "ssh", append(c.arguments(h), mode, "-e", "none", "--", h.Address, line)...)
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
func (c *Client) Raw(ctx context.Context, h *roster.Host, line string, stdin []byte) (host.Exit, error) {
	command, err := c.command(ctx, h, false, line)
	if err != nil {
		return host.Exit{}, err
	}
	var stdout, stderr strings.Builder
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(stdin), &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil || ctx.Err() != nil {
		return host.Exit{}, cmp.Or(context.Cause(ctx), err)
	}
	exit := host.Exit{Code: command.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
	if exit.Code == exitSSH && exit.Stdout == "" && exit.Stderr != "" {
		return exit, &Failure{Reason: explain(h, exit.Stderr), Exit: exit}
	}
	return exit, nil
}

// explain adds what to do to ssh's own words.
func explain(h *roster.Host, stderr string) string {
	words := strings.TrimSpace(strings.ReplaceAll(stderr, "\r", ""))
	switch {
	case strings.Contains(words, "REMOTE HOST IDENTIFICATION HAS CHANGED") && strings.Contains(words, "verification failed"):
		return words + "\nThe host key of " + h.Address + " has changed. If you expected that, remove the old key with ssh-keygen -R, or pass --ignore-host-keys."
	case strings.Contains(words, "Host key verification failed"):
		return words + "\nThe host key of " + h.Address + " is not in known_hosts. Log in once with ssh to check and add it, or pass --ignore-host-keys (-i) to accept it."
	case strings.Contains(words, "Permission denied ("):
		if _, err := os.Stat(config.ExpandHome(h.Priv)); h.Priv != "" && h.Priv != "agent-forwarding" && err != nil {
			words += "\nThere is no key at " + h.Priv + "."
		}
		return words + "\nCheck the host's user, and its key (priv) or password (passwd)."
	}
	return words
}
