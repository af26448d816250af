package report

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"formula/states"
)

// Board keeps rows of progress at the foot of a terminal, for each run that is under way.
// Whatever else is printed meanwhile must go through Above or Finish, or it would leave stale rows behind.
type Board struct {
	out   io.Writer
	width int

	mutex sync.Mutex
	runs  []*progress
	drawn []string // the rows on the screen
	timer *time.Timer
}

const (
	// redrawInterval also spares the terminal the thousands of states that take no time.
	redrawInterval = 100 * time.Millisecond
	tallestBoard   = 30
)

// NewBoard draws on a terminal of that width. With a width of 0 it draws nothing.
func NewBoard(out io.Writer, width int) *Board { return &Board{out: out, width: width} }

// Watch adds a host's row, and returns the listener that keeps it current. It returns nil if nothing is drawn.
func (b *Board) Watch(id string) func(states.Event) { return b.watch(id, "connecting") }

// WatchQuietly is Watch that draws nothing before the run's first event, so that ssh can prompt.
func (b *Board) WatchQuietly(id string) func(states.Event) { return b.watch(id, "") }

// Follow is Watch that also returns what drops the row again.
func (b *Board) Follow(id string) (listen func(states.Event), done func()) {
	return b.Watch(id), func() { b.Finish(id, nil) }
}

func (b *Board) watch(id, doing string) func(states.Event) {
	if b.width == 0 {
		return nil
	}
	run := &progress{id: id, doing: doing, since: time.Now()}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.runs = append(b.runs, run)
	if b.timer == nil {
		b.timer = time.AfterFunc(redrawInterval, b.redraw)
	}
	return func(event states.Event) {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		run.hear(event, time.Now())
	}
}

// Finish drops a host's row, and calls show, if it is not nil, while the board is off the screen.
func (b *Board) Finish(id string, show func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if place := slices.IndexFunc(b.runs, func(run *progress) bool { return run.id == id }); place >= 0 {
		b.runs = slices.Delete(b.runs, place, place+1)
	}
	b.erase()
	if show != nil {
		show()
	}
}

// Above returns a writer of whole lines, which go to out above the board.
func (b *Board) Above(out io.Writer) io.Writer { return above{b, out} }

type above struct {
	board *Board
	out   io.Writer
}

func (a above) Write(lines []byte) (int, error) {
	a.board.mutex.Lock()
	defer a.board.mutex.Unlock()
	a.board.erase()
	return a.out.Write(lines)
}

func (b *Board) erase() {
	if len(b.drawn) > 0 {
		fmt.Fprint(b.out, eraseRows(len(b.drawn)))
		b.drawn = nil
	}
}

func eraseRows(count int) string { return fmt.Sprintf("\x1b[%dA\r\x1b[J", count) }

// The terminal itself cuts a long row, since only it knows how wide each character is. A row that wrapped
// would be one more than erase takes back.
const (
	wrapOff = "\x1b[?7l"
	wrapOn  = "\x1b[?7h"
)

func (b *Board) redraw() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(b.runs) == 0 {
		b.timer = nil
		return
	}
	b.timer.Reset(redrawInterval)
	rows := b.rows(b.height(), time.Now())
	if slices.Equal(rows, b.drawn) {
		return
	}
	text := ""
	if len(b.drawn) > 0 {
		text = eraseRows(len(b.drawn))
	}
	if len(rows) > 0 {
		text += wrapOff + strings.Join(rows, "\n") + "\n" + wrapOn
	}
	fmt.Fprint(b.out, text)
	b.drawn = rows
}

// height keeps the board within the terminal, where rows that scroll away cannot be erased.
func (b *Board) height() int {
	if file, ok := b.out.(*os.File); ok {
		if _, height, err := term.GetSize(int(file.Fd())); err == nil && height > 0 {
			return max(1, min(height-2, tallestBoard))
		}
	}
	return tallestBoard / 2
}

// rows gives each run a row, and shares what room is left among the last lines of their commands.
func (b *Board) rows(height int, now time.Time) []string {
	shown := slices.DeleteFunc(slices.Clone(b.runs), func(run *progress) bool { return run.doing == "" })
	hidden := 0
	if len(shown) > height {
		hidden = len(shown) - height + 1
		shown = shown[:height-1]
	}
	spare := 0
	if hidden == 0 && len(shown) > 0 {
		spare = (height - len(shown)) / len(shown)
	}
	var rows []string
	for _, run := range shown {
		rows = append(rows, run.rows(spare, b.width, now)...)
	}
	if hidden > 0 {
		rows = append(rows, fmt.Sprintf("and %d more hosts", hidden))
	}
	return rows
}
