package python

import (
	"bytes"
	"log/slog"
	"os"
	"strings"
	"sync"
	"syscall"
)

// output logs what Python and its children print, a line a record.
type output struct {
	pipe syscall.RawConn
	log  *slog.Logger

	mutex   sync.Mutex
	buffer  [64 << 10]byte // all that a pipe holds
	partial []byte
	last    string
}

func relay(pipe *os.File, log *slog.Logger) *output {
	o := &output{log: log}
	o.pipe, _ = pipe.SyscallConn() // fails only for a nil file
	go func() {
		defer pipe.Close()
		_ = o.pipe.Read(func(fd uintptr) bool {
			for {
				if count, err := o.read(fd); count <= 0 {
					return err != syscall.EAGAIN //nolint:errorlint // straight from the system call
				}
			}
		})
	}()
	return o
}

func (o *output) read(fd uintptr) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	count, err := syscall.Read(int(fd), o.buffer[:])
	o.partial = append(o.partial, o.buffer[:max(count, 0)]...)
	if len(o.partial) > len(o.buffer) {
		o.emit(len(o.partial))
	}
	o.emit(bytes.LastIndexByte(o.partial, '\n') + 1)
	return count, err
}

func (o *output) emit(count int) {
	for line := range strings.Lines(string(o.partial[:count])) {
		if line = strings.TrimRight(line, "\r\n"); line != "" {
			o.last = line
			o.log.Warn("Python printed: " + line)
		}
	}
	o.partial = o.partial[count:]
}

// flush logs all that has been printed so far, without waiting for a child that keeps the pipe open.
func (o *output) flush() (lastLine string) {
	_ = o.pipe.Control(func(fd uintptr) { _, _ = o.read(fd) })
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.emit(len(o.partial))
	lastLine, o.last = o.last, ""
	return lastLine
}

// lastWords is a suffix for the error of a crash.
func (o *output) lastWords() string {
	if line := o.flush(); line != "" {
		return " after printing: " + line
	}
	return ""
}
