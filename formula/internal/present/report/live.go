package report

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"syscall"
	"time"

	"formula/formula/internal/result"
	"formula/states"
)

// Live listens to a run, and prints each state as it finishes.
type Live struct {
	out     io.Writer
	width   int // of the terminal, for the progress line; 0 for none
	color   bool
	started time.Time

	mutex    sync.Mutex
	total    int
	finished int
	progress bool // the last line is the progress line
	err      error
}

// NewLive prints to out. With a width, it also keeps a line there that says which state is running.
func NewLive(out io.Writer, width int, color bool) *Live {
	return &Live{out: out, width: width, color: color, started: time.Now()}
}

// Hear is the listener.
func (l *Live) Hear(event states.Event) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch event := event.(type) {
	case result.RunStarted:
		l.total += event.States
	case result.StateStarted:
		l.showProgress(event.Tag)
	case result.StateFinished:
		l.finished++
		l.write(State(event.Tag, event.Return, l.color))
	}
}

func (l *Live) showProgress(tag string) {
	if l.width == 0 {
		return
	}
	line := []rune(fmt.Sprintf("[%d/%d] %s", min(l.finished+1, l.total), l.total, title(tag)))
	l.write(palette(l.color).paint(dim, string(line[:min(len(line), l.width-1)])) + "\r")
	l.progress = true
}

func (l *Live) write(text string) {
	if l.progress {
		text, l.progress = "\x1b[K"+text, false
	}
	if _, err := io.WriteString(l.out, text); err != nil && !errors.Is(err, syscall.EPIPE) {
		l.err = err
	}
}

// Finish prints the failures again by name, and the summary.
func (l *Live) Finish(results *result.Run) error {
	colors := palette(l.color)
	var text strings.Builder
	for _, state := range results.States {
		if state.Status != states.Failed {
			continue
		}
		fmt.Fprintf(&text, "%s %s", colors.paint(red, "Failed:"), title(state.Tag))
		if sls := state.Return.Text("__sls__"); sls != "" { // a state that could not be called has none
			fmt.Fprintf(&text, " in %s", printable(sls))
		}
		text.WriteByte('\n')
	}
	totals := Count(results.Returns(false))
	summary := colors.paint(totals.color(), totals.Summary(results.Test))
	l.write(fmt.Sprintf("\n%s%s in %.2f s\n", &text, summary, time.Since(l.started).Seconds()))
	return l.err
}
