package ssh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"formula/formula/internal/input/config"
	"formula/formula/internal/remote/roster"
)

var errHungUp = errors.New("the host hung up")

// handshake answers bootstrap.sh. Each side waits for the other, so no program on the host reads what is not its own.
type handshake struct {
	*Connection
	client      *Client
	build       build
	gaveSecret  bool
	sent        bool
	heardRecent func() // puts the time limit off
}

func (c *Client) shakeHands(ctx context.Context, connection *Connection) error {
	h := &handshake{Connection: connection, client: c, heardRecent: func() {}}
	if !c.Interactive { // or a person may be typing
		limit := time.Duration(h.host.Timeout*float64(time.Second)) + time.Second // after ssh's own, whose message is better
		timer := time.AfterFunc(limit, func() { h.kill(fmt.Errorf("the host did not answer for %g seconds", h.host.Timeout)) })
		defer timer.Stop()
		h.heardRecent = func() { timer.Reset(limit) }
	}
	for h.Folder == "" {
		word, rest, err := h.next()
		if err == nil {
			err = h.answer(ctx, word, rest)
		}
		if err != nil {
			return err
		}
		h.heardRecent()
	}
	if c.PreFlight && !h.sent {
		return c.preFlight(ctx, h.host)
	}
	return nil
}

// next skips to the next line that is addressed to us.
func (h *handshake) next() (word, rest string, err error) {
	var line []byte
	for {
		b, err := h.In.ReadByte()
		if err != nil {
			_, _ = h.chatter.Write(line)
			return "", "", errHungUp
		}
		line = append(line, b)
		if bytes.HasSuffix(line, []byte(sudoPrompt)) {
			return "password", "", nil
		}
		if b != '\n' && len(line) < tailLength {
			continue
		}
		if text, ok := strings.CutPrefix(strings.TrimSpace(string(line)), marker); ok {
			word, rest, _ = strings.Cut(text, " ")
			return word, rest, nil
		}
		_, _ = h.chatter.Write(line)
		line = line[:0]
	}
}

func (h *handshake) answer(ctx context.Context, word, rest string) (err error) {
	switch word {
	case "password":
		return h.answerSudo()
	case "system":
		system, machine, _ := strings.Cut(rest, " ")
		if h.build, err = h.client.buildFor(system, machine); err == nil {
			fmt.Fprintln(h.Out, h.build.hash, h.build.size) // a dead connection shows at the next read
		}
	case "send":
		if err = h.client.preFlight(ctx, h.host); err == nil {
			err = h.send()
		}
	case "ready":
		h.Folder = rest
	default:
		err = errors.New(rest)
	}
	return err
}

func (h *handshake) answerSudo() error {
	switch {
	case h.host.Passwd == "":
		return errors.New("sudo wants a password, and none was given: set the host's passwd, or pass --askpass")
	case h.gaveSecret:
		return errors.New("sudo refused the password")
	}
	h.gaveSecret = true
	fmt.Fprintln(h.Out, h.host.Passwd)
	return nil
}

func (h *handshake) send() error {
	if h.sent {
		return errors.New("the host asked for the binary twice")
	}
	h.sent = true
	file, err := os.Open(h.build.path)
	if err != nil {
		return err
	}
	defer file.Close()
	for err == nil { // if the host stops reading, its next line says why
		h.heardRecent()
		_, err = io.CopyN(h.Out, file, 256<<10)
	}
	return nil
}

// preFlight runs the host's ssh_pre_flight script, if it has one, as the login user over a connection of its own.
func (c *Client) preFlight(ctx context.Context, h *roster.Host) error {
	if h.PreFlight == "" {
		return nil
	}
	script, err := os.ReadFile(config.ExpandHome(h.PreFlight))
	if err != nil {
		return fmt.Errorf("ssh_pre_flight: %w", err)
	}
	words := []string{"/bin/sh", "-c", `script=$(cat); exec /bin/sh -c "$script" ssh_pre_flight "$@"`, "sh"}
	if len(h.PreFlightArgs) == 1 {
		words = append(words, strings.Fields(h.PreFlightArgs[0])...)
	} else {
		words = append(words, h.PreFlightArgs...)
	}
	exit, err := c.Raw(ctx, h, quoteAll(words), script)
	if err != nil {
		return err
	}
	return exit.Err("the ssh_pre_flight script " + h.PreFlight)
}
