package report

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"syscall"
	"time"

	"formula/jinja/value"
)

// Live is a states.Observer that prints each state as it finishes.
type Live struct {
	out     io.Writer
	width   int // of the terminal, for the progress line; 0 for none
	color   bool
	started time.Time

	mutex    sync.Mutex
	total    int
	shown    map[string]bool
	progress bool // the last line is the progress line
	err      error
}

// NewLive prints to out. With a width, it also keeps a line there that says which state is running.
func NewLive(out io.Writer, width int, color bool) *Live {
	return &Live{out: out, width: width, color: color, started: time.Now(), shown: map[string]bool{}}
}

// StatesCompiled implements states.Observer.
func (l *Live) StatesCompiled(count int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.total += count
}

// StateStarted implements states.Observer.
func (l *Live) StateStarted(tag string) {
	if l.width == 0 {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	line := []rune(fmt.Sprintf("[%d/%d] %s", min(len(l.shown)+1, l.total), l.total, title(tag)))
	l.write(palette(l.color).paint(dim, string(line[:min(len(line), l.width-1)])) + "\r")
	l.progress = true
}

// StateFinished implements states.Observer.
func (l *Live) StateFinished(tag string, result *value.Dict) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.shown[tag] = true
	l.write(State(tag, result, l.color))
}

func (l *Live) write(text string) {
	if l.progress {
		text, l.progress = "\x1b[K"+text, false
	}
	if _, err := io.WriteString(l.out, text); err != nil && !errors.Is(err, syscall.EPIPE) {
		l.err = err
	}
}

// Finish prints the results that were not seen as they came, the failures again by name, and the summary.
func (l *Live) Finish(results *value.Dict, test bool) error {
	colors := palette(l.color)
	var failures strings.Builder
	for _, tag := range results.Names() {
		if !l.shown[tag] {
			l.StateFinished(tag, results.Child(tag))
		}
		if result := results.Child(tag); verdictOf(result) == failed {
			fmt.Fprintf(&failures, "%s %s", colors.paint(red, "Failed:"), title(tag))
			if sls := result.Text("__sls__"); sls != "" { // a state that could not be called has none
				fmt.Fprintf(&failures, " in %s", printable(sls))
			}
			failures.WriteByte('\n')
		}
	}
	totals := Count(results)
	l.write(fmt.Sprintf("\n%s%s in %.2f s\n", &failures, colors.paint(totals.color(), totals.Summary(test)), time.Since(l.started).Seconds()))
	return l.err
}
