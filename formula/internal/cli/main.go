// Package cli holds formula's own commands, and picks the program that the binary acts as.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine/children"
	_ "formula/formula/internal/engine/statemod" // registers state.*
	"formula/formula/internal/present/visible"
	"formula/formula/internal/remote/ssh"
	"formula/jinja/value"
)

// standIns are the programs whose place the binary takes when it is run under their name.
var standIns = map[string]func(ctx context.Context, args []string) error{}

// gcPercent lets most runs end before their first collection, and cuts a fifth from the processor time of large ones.
const gcPercent = 250

// Main runs a command line and returns its exit status.
func Main(args []string) int {
	if reply, asked := ssh.Answer(args); asked {
		fmt.Println(reply)
		return 0
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	ctx, stop := untilSignal()
	ctx, waitForChildren := children.Track(ctx)
	defer waitForChildren()
	defer stop()
	name := filepath.Base(args[0])
	err := runAs(ctx, name, args[1:])

	var code console.Exit
	if err != nil && !errors.As(err, &code) {
		code = console.NothingRan
		fmt.Fprintf(os.Stderr, "%s: %s\n", name, visible.Output(err.Error()))
	}
	var stopped interruption
	if errors.As(context.Cause(ctx), &stopped) {
		return console.BySignal + int(stopped)
	}
	return int(code)
}

func runAs(ctx context.Context, name string, args []string) (err error) {
	defer value.Catch(&err)
	if standIn := standIns[name]; standIn != nil {
		return standIn(ctx, args)
	}
	if err := refuseSaltCall(args); err != nil {
		return err
	}
	root := NewRoot()
	root.SetArgs(args)
	return root.ExecuteContext(ctx)
}

// interruption is the cause of a context that a signal ended.
type interruption syscall.Signal

func (i interruption) Error() string { return "stopped by a signal: " + syscall.Signal(i).String() }

// untilSignal ends its context at the first signal to stop. A second one ends the process at once.
func untilSignal() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	for _, stopping := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(stopping) { // as under nohup
			signal.Notify(signals, stopping)
		}
	}
	// A reader that goes away, such as head, must not end a run between two states.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		select {
		case received := <-signals:
			cancel(interruption(received.(syscall.Signal)))
		case <-ctx.Done():
		}
		signal.Stop(signals)
	}()
	return ctx, func() { cancel(nil) }
}
