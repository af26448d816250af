package host

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"formula/jinja/value"
)

// stream carries one output of a command to where it is wanted.
type stream struct {
	read, write *os.File // the ends of a pipe, or else one file in memory
	into        io.Writer
	held        bool // a background job kept the pipe open after the command had ended
}

// streams are stdout, and then stderr unless it is merged.
type streams []*stream

func openStreams(c Command, stdout, stderr io.Writer) (streams, error) {
	all := streams{{into: stdout}}
	if !c.MergeErr {
		all = append(all, &stream{into: stderr})
	}
	for _, s := range all {
		if err := s.open(c.Transaction); err != nil {
			all.close()
			return nil, err
		}
	}
	return all, nil
}

// open gives a transaction a file to print to. A pipe would end it with SIGPIPE if formula were killed.
func (s *stream) open(transaction bool) (err error) {
	if !transaction {
		s.read, s.write, err = os.Pipe()
		return err
	}
	fd, err := unix.MemfdCreate("output", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	s.write = os.NewFile(uintptr(fd), "output")
	s.read = s.write
	return nil
}

func (all streams) close() {
	for _, s := range all {
		_ = s.read.Close() // either may be nil or closed already, and nothing was written from here
		_ = s.write.Close()
	}
}

func (all streams) areHeld() bool {
	return slices.ContainsFunc(all, func(s *stream) bool { return s.held })
}

// shortCommand is how long a command's output is read before anything waits for its exit.
const shortCommand = 100 * time.Millisecond

// collect reads until the output ends, or until a background job has held it for the grace after the command's exit.
// Stdout is read in the calling goroutine: threads that wake for another would compete with a short command.
func (all streams) collect(wait func() error) error {
	if all[0].read == all[0].write {
		return all.collectFiles(wait)
	}
	limit := time.AfterFunc(shortCommand, func() {
		_ = wait() // our caller gets the same error
		for _, s := range all {
			_ = s.read.SetReadDeadline(time.Now().Add(grace)) // fails if the output has ended
		}
	})
	defer limit.Stop()
	var other sync.WaitGroup
	var otherErr error
	if len(all) > 1 {
		other.Go(func() { otherErr = all[1].drain() })
	}
	err := all[0].drain()
	other.Wait()
	return cmp.Or(err, otherErr)
}

func (all streams) collectFiles(wait func() error) error {
	_ = wait() // our caller gets the same error
	for _, s := range all {
		if _, err := io.Copy(s.into, io.NewSectionReader(s.read, 0, math.MaxInt64)); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) drain() error {
	_ = s.write.Close() // the command has its own copy
	_, err := io.Copy(s.into, struct{ io.Reader }{s.read})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		s.held = true
		return nil
	}
	if err != nil {
		_ = s.read.Close() // which ends an endless writer
	}
	return err
}

// keptOfLongOutput is how much of its start, and of its end, is kept of an output that no string can hold.
const keptOfLongOutput = 1 << 20

// capture collects a command's output.
type capture struct {
	whole   bool // too much is an error
	text    bytes.Buffer
	start   []byte // set once the output was too long; text then holds only its end
	dropped int64
}

func (c *capture) Write(data []byte) (int, error) {
	n, err := c.ReadFrom(bytes.NewReader(data))
	return int(n), err
}

// ReadFrom spares each command the 32 kB buffer of io.Copy.
func (c *capture) ReadFrom(pipe io.Reader) (total int64, err error) {
	for {
		limit := value.MaxBytes
		if c.start != nil {
			limit = 2 * keptOfLongOutput
		}
		n, err := c.text.ReadFrom(io.LimitReader(pipe, int64(limit+1-c.text.Len())))
		total += n
		if c.text.Len() <= limit {
			return total, err
		}
		if c.whole {
			c.text = bytes.Buffer{}
			return total, value.ErrTooLong
		}
		c.dropMiddle()
	}
}

func (c *capture) dropMiddle() {
	if c.start == nil {
		c.start = bytes.Clone(c.text.Next(keptOfLongOutput))
	}
	c.dropped += int64(len(c.text.Next(c.text.Len() - keptOfLongOutput)))
}

func (c *capture) String() string {
	if c.start == nil {
		return c.text.String()
	}
	return fmt.Sprintf("%s\n[%d bytes of output are left out]\n%s", c.start, c.dropped, c.text.Bytes())
}
