package pyre

import (
	"fmt"
	"runtime"
	"time"

	"github.com/dlclark/regexp2"
	"golang.org/x/sys/unix"
)

// A search may take baseTime of the processor, and timePerByte more for each byte of its text.
const (
	baseTime    = 4 * time.Second
	timePerByte = 10 * time.Microsecond
	// Reading the processor's clock ties a goroutine to its thread, so only a search that lasts this long is metered.
	unmetered = 500 * time.Millisecond
	// minShare is the least share of the processor that we assume. Without it, a process that was suspended for a
	// moment would let a runaway search go on for hours.
	minShare = 0.1
)

func allowance(size int) time.Duration { return baseTime + time.Duration(size)*timePerByte }

func (re *Regexp) tooSlow() error {
	return fmt.Errorf("the regular expression '%s' ran past the time limit of %v, and %v for each megabyte; "+
		"look for a repeat inside a repeat", re.Pattern, baseTime, 1e6*timePerByte)
}

// meter stops a search that backtracks without end. It counts processor time, so a busy or a suspended machine
// gives the same results as an idle one.
type meter struct {
	started  time.Time
	allowed  time.Duration
	deadline time.Duration // on the thread's clock; 0 until the search is metered
}

func newMeter(size int) meter { return meter{started: time.Now(), allowed: allowance(size)} }

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // it fails only for a clock that does not exist
	return time.Duration(now.Nano())
}

func (m *meter) start() {
	if m.deadline == 0 {
		runtime.LockOSThread()
		m.deadline = threadTime() + m.allowed
	}
}

func (m *meter) close() {
	if m.deadline != 0 {
		runtime.UnlockOSThread()
	}
}

// run is one call of the engine. The engine's own errors are dropped, as they quote the text, which may be secret.
func (m *meter) run(engine *regexp2.Regexp, flags Flags, runes []rune, from int) (_ *regexp2.Match, inTime bool) {
	found, err := engine.FindRunesMatchStartingAt(runes, from)
	if err == nil && time.Since(m.started) < unmetered {
		return found, true
	}
	m.start()
	// The engine can only give up by the wall clock. Each try that it cuts short shows what share of the processor
	// this thread gets, and so how long the next must be to use up the allowance.
	allowed := allowance(len(runes))
	for wait := unmetered; err != nil; {
		patient, buildErr := build(engine.String(), flags)
		if buildErr != nil {
			return nil, false
		}
		patient.MatchTimeout = wait
		before := threadTime()
		found, err = patient.FindRunesMatchStartingAt(runes, from)
		used := threadTime() - before
		if err == nil {
			break
		}
		if used > allowed {
			return nil, false
		}
		m.deadline += used // the next try starts over
		share := max(float64(used)/float64(wait), minShare)
		wait = max(time.Duration(1.25*float64(allowed)/min(share, 1)), wait*5/4)
	}
	return found, threadTime() < m.deadline
}
