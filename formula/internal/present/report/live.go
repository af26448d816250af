package report

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"syscall"
	"time"

	"formula/formula/internal/present/secrets"
	"formula/formula/internal/result"
	"formula/states"
)

// Live listens to a run, and prints each state as it finishes.
type Live struct {
	// Board has the row that says which state is running. Log through its Above.
	Board *Board
	// OnlyChanges leaves out the states that had nothing to do, and nothing to warn of.
	OnlyChanges bool

	out      io.Writer
	color    bool
	started  time.Time
	progress func(states.Event)

	mutex sync.Mutex
	err   error
}

// NewLive prints to out. With a width, it also keeps a row there that says which state is running.
// Call Finish or Stop at the end.
func NewLive(out io.Writer, width int, color bool) *Live {
	return NewLiveOn(NewBoard(out, width), out, color)
}

// NewLiveOn is NewLive for a run that shares its board with those of other hosts.
func NewLiveOn(board *Board, out io.Writer, color bool) *Live {
	return &Live{
		Board: board, out: board.Above(out), color: color, started: time.Now(), progress: board.WatchQuietly(""),
	}
}

// Follow listens to a run.
func (l *Live) Follow(run *states.Run) {
	mask := secrets.Masker(run)
	run.Listen(func(event states.Event) {
		if output, ok := event.(states.CommandOutput); ok { // results come masked from the engine, and this does not
			event = states.CommandOutput{Tail: mask(output.Tail)}
		}
		l.Hear(event)
	})
}

// Hear is the listener of Follow.
func (l *Live) Hear(event states.Event) {
	if l.progress != nil {
		l.progress(event)
	}
	if finished, ok := event.(result.StateFinished); ok && (!l.OnlyChanges || isNotable(finished.Return)) {
		l.write(State(finished.Tag, finished.Return, l.color))
	}
}

func (l *Live) write(text string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if _, err := io.WriteString(l.out, text); err != nil && !errors.Is(err, syscall.EPIPE) {
		l.err = err
	}
}

// Stop takes the row of progress off the screen.
func (l *Live) Stop() { l.Board.Finish("", nil) }

// Finish prints the failures again by name, and the summary.
func (l *Live) Finish(results *result.Run) error {
	l.Stop()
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
