package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
)

// Board keeps a line of progress for each running host at the foot of a terminal.
type Board struct {
	out   io.Writer
	width int

	mutex sync.Mutex
	hosts []*hostProgress
	drawn int // lines on the screen
}

// tallestBoard keeps the board within a small terminal, where lines that scroll away cannot be redrawn.
const tallestBoard = 15

// NewBoard draws on a terminal of that width. With a width of 0 it draws nothing.
func NewBoard(out io.Writer, width int) *Board { return &Board{out: out, width: width} }

// Watch adds a host's line, and returns the listener that keeps it current. It returns nil if nothing is drawn.
func (b *Board) Watch(id string) func(states.Event) {
	if b.width == 0 {
		return nil
	}
	host := &hostProgress{board: b, id: id, doing: "connecting"}
	b.change(func() { b.hosts = append(b.hosts, host) })
	return host.hear
}

// Finish drops a host's line, and calls show while the board is off the screen.
func (b *Board) Finish(id string, show func()) {
	b.change(func() {
		b.hosts = slices.DeleteFunc(b.hosts, func(host *hostProgress) bool { return host.id == id })
		show()
	})
}

func (b *Board) change(apply func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.drawn > 0 {
		fmt.Fprintf(b.out, "\x1b[%dA\r\x1b[J", b.drawn)
	}
	apply()
	var lines strings.Builder
	b.drawn = min(len(b.hosts), tallestBoard)
	for _, host := range b.hosts[:b.drawn] {
		line := []rune(printable(host.id) + ": " + host.doing)
		lines.WriteString(string(line[:min(len(line), b.width-1)]) + "\n")
	}
	if b.drawn > 0 {
		fmt.Fprint(b.out, lines.String())
	}
}

type hostProgress struct {
	board          *Board
	id, doing      string
	started, total int
}

func (h *hostProgress) hear(event states.Event) {
	switch event := event.(type) {
	case result.RunStarted:
		h.board.change(func() { h.total += event.States })
	case result.StateStarted:
		h.board.change(func() {
			h.started++
			h.doing = fmt.Sprintf("[%d/%d] %s", min(h.started, h.total), h.total, title(event.Tag))
		})
	}
}

// Host describes a host's finished run: a heading, and each state that changed or failed.
func Host(id string, results *value.Dict, test, color bool) string {
	var text strings.Builder
	totals := Count(results)
	text.WriteString(palette(color).paint(totals.color(), printable(id)+": "+totals.Summary(test)) + "\n")
	for _, tag := range results.Names() {
		if result := results.Child(tag); verdictOf(result) != unchanged {
			text.WriteString(State(tag, result, color))
		}
	}
	return text.String()
}

// HostError describes a host that could not run.
func HostError(id string, err error, color bool) string {
	d := description{palette: palette(color)}
	d.lines("", red, id+": could not run")
	d.lines(indent, "", err.Error())
	return d.String()
}
