package ssh

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"formula/formula/internal/remote/roster"
)

// Beyond MaxStartups, sshd drops a connection before the login. These are ssh's words for that.
var (
	droppedWords = []string{"_exchange_identification", "banner exchange: Connection"}
	// Any other line, such as a jump host's "open failed", gives a reason that waiting does not cure.
	harmlessWords = []string{
		"Connection closed by", "Connection reset by", "Exceeded MaxStartups", "Not allowed at this time",
		"Warning: Permanently added",
	}
)

// droppedBeforeLogin says whether ssh's messages show a server that was too busy to take the connection.
func droppedBeforeLogin(messages string) bool {
	dropped := false
	for line := range strings.Lines(messages) {
		has := func(words string) bool { return strings.Contains(line, words) }
		if slices.ContainsFunc(droppedWords, has) {
			dropped = true
		} else if strings.TrimSpace(line) != "" && !slices.ContainsFunc(harmlessWords, has) {
			return false
		}
	}
	return dropped
}

const (
	firstPause   = 50 * time.Millisecond
	longestPause = time.Second
	// busyPatience is how long a server may drop connections while no host at all gets in.
	busyPatience = 10 * time.Second
)

// retryWhileBusy repeats a login that was dropped before anything ran on the host.
func (c *Client) retryWhileBusy(ctx context.Context, h *roster.Host, login func() error) error {
	started := time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := login()
		failure, failed := errors.AsType[*Failure](err)
		if err == nil {
			c.lastLogin.Store(time.Now().UnixNano())
		}
		if !failed || !failure.dropped {
			return err
		}
		waited := time.Since(started)
		stuck := waited > busyPatience && time.Since(time.Unix(0, c.lastLogin.Load())) > busyPatience
		if stuck || waited > h.Patience() {
			return err
		}
		select {
		case <-time.After(pause/2 + rand.N(pause)): // at random, or the dropped ones would come back together
		case <-ctx.Done():
			return err
		}
	}
}
