package suiterun

import (
	"cmp"
	"fmt"
	"formula/formula/internal/present/visible"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	redrawEvery = 250 * time.Millisecond
	eraseLine   = "\r\x1b[K"
)

// progress keeps one line of a terminal up to date with what is running. The zero value shows nothing.
type progress struct {
	mutex       sync.Mutex
	done, total int // of the suites
	running     []string
}

// show draws the line until stop is called, which erases it. A run that is over at once draws nothing.
func (p *progress) show(terminal *os.File) (stop func()) {
	started := time.Now()
	stopping := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		ticker := time.NewTicker(redrawEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				width, _, _ := term.GetSize(int(terminal.Fd()))
				fmt.Fprint(terminal, eraseLine+p.line(time.Since(started), cmp.Or(width, 80)))
			case <-stopping:
				fmt.Fprint(terminal, eraseLine)
				return
			}
		}
	})
	return func() {
		close(stopping)
		drawing.Wait()
	}
}

// line is narrower than the terminal, since one that wrapped could not be erased.
func (p *progress) line(elapsed time.Duration, width int) string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	text := strings.Join(p.running, ", ")
	if p.total > 0 {
		text = fmt.Sprintf("%d of %d done; running %s", p.done, p.total, text)
	}
	text = fmt.Sprintf("%v: %s", elapsed.Truncate(time.Second), strings.Join(strings.Fields(text), " "))
	letters := []rune(visible.Output(text))
	return string(letters[:min(len(letters), width-1)])
}

func (p *progress) expect(suites int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done = 0
	p.total = suites
}

func (p *progress) begin(title string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.running = append(p.running, title)
}

func (p *progress) end(title string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done++
	p.running = slices.DeleteFunc(p.running, func(running string) bool { return running == title })
}
