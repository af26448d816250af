package states

import (
	"bytes"
	"io"
	"strings"
	"sync"
	"time"
)

// CommandOutput is sent now and then while a state's command runs for long, for a display of progress.
// Its text is not masked.
type CommandOutput struct {
	// Tail is the last whole lines that the command has printed.
	Tail string
}

const (
	outputInterval = 500 * time.Millisecond
	tailBytes      = 4096
)

// FollowOutput returns a writer for host.Command.Tee, and what to call when the command has ended.
// The writer is nil if nobody listens to the run.
func (r *Run) FollowOutput() (tee io.Writer, done func()) {
	if len(r.listeners) == 0 {
		return nil, func() {}
	}
	t := &outputTail{run: r}
	return t, t.stop
}

// outputTail keeps the end of what is written to it, and sends it at most once in an outputInterval.
type outputTail struct {
	run *Run

	mutex   sync.Mutex
	text    []byte
	isCut   bool // its first line lacks its beginning
	timer   *time.Timer
	stopped bool
}

func (t *outputTail) Write(more []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = append(t.text, more[max(0, len(more)-tailBytes-1):]...)
	if excess := len(t.text) - tailBytes; excess > 0 {
		t.text = append(t.text[:0], t.text[excess:]...)
		t.isCut = true
	}
	if t.timer == nil {
		t.timer = time.AfterFunc(outputInterval, t.send)
	}
	return len(more), nil
}

// send leaves out the lines that are not whole, since a part of a secret could not be masked.
func (t *outputTail) send() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.timer = nil
	whole := t.text[:bytes.LastIndexAny(t.text, "\r\n")+1]
	if t.isCut {
		whole = whole[bytes.IndexAny(whole, "\r\n")+1:]
	}
	if !t.stopped && len(whole) > 0 {
		t.run.Send(CommandOutput{Tail: strings.ToValidUTF8(string(whole), "?")})
	}
}

func (t *outputTail) stop() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.stopped = true
}
