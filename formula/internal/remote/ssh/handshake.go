package ssh

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"formula/formula/internal/input/config"
	"formula/formula/internal/remote/roster"
)

var errHungUp = errors.New("the host hung up")

// Silence is the error of a host that has not answered within its timeout.
func Silence(h *roster.Host) error {
	return fmt.Errorf("the host did not answer for %g seconds", h.Timeout)
}

// handshake answers bootstrap.sh. Each side waits for the other, so no program on the host reads what is not its own.
type handshake struct {
	*Connection
	client      *Client
	build       build
	gaveSecret  bool
	sent        bool
	keepWaiting func() // restarts the time limit
}

func (c *Client) shakeHands(ctx context.Context, connection *Connection) error {
	h := &handshake{Connection: connection, client: c, keepWaiting: func() {}}
	if !c.Interactive { // or a person may be typing
		limit := h.host.Patience() + time.Second // after ssh's own, whose message is better
		timer := time.AfterFunc(limit, func() { h.kill(Silence(h.host)) })
		defer timer.Stop()
		h.keepWaiting = func() { timer.Reset(limit) }
	}
	for h.Folder == "" {
		word, rest, err := h.next()
		if err == nil {
			err = h.answer(ctx, word, rest)
		}
		if err != nil {
			return err
		}
		h.keepWaiting()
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
		h.build, err = h.client.buildFor(system, machine)
		if err == nil {
			fmt.Fprintln(h.Out, h.build.name, h.build.size) // a dead connection shows at the next read
		}
	case "send":
		err = h.client.preFlight(ctx, h.host)
		if err == nil {
			err = h.send(rest)
		}
	case "ready":
		h.Folder = rest
	default:
		err = errors.New(rest)
	}
	return err
}

func (h *handshake) answerSudo() error {
	password := cmp.Or(h.host.Found.SudoPassword, h.host.Passwd)
	switch {
	case password == "":
		return errors.New("sudo wants a password, and none was given: set the host's passwd, or pass --askpass")
	case h.gaveSecret:
		return errors.New("sudo refused the password")
	}
	h.gaveSecret = true
	fmt.Fprintln(h.Out, password)
	return nil
}

// send gives the host the binary, in the encoding that it asked for: gzip or plain.
func (h *handshake) send(encoding string) error {
	if h.sent {
		return errors.New("the host asked for the binary twice")
	}
	h.sent = true
	read := h.build.compressed
	if encoding != "gzip" {
		read = func() ([]byte, error) { return os.ReadFile(h.build.path) }
	}
	content, err := read()
	if err != nil {
		return err
	}
	hash, err := h.build.hash()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(h.Out, len(content), hash)
	for piece := range slices.Chunk(content, 256<<10) {
		if err != nil { // the host has stopped reading, and its next line says why
			break
		}
		h.keepWaiting()
		_, err = h.Out.Write(piece)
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
