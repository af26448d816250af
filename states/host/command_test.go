package host

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func shell(script string) []string { return []string{"sh", "-c", script} }

func TestCommandsTakeTheirSettingsFromTheHost(t *testing.T) {
	t.Setenv("OF_THE_PROCESS", "leaked")
	h := New([]string{"KEPT=1", "DROPPED=1"})
	h = With(Settings{Environ: h.Settings().Environ, Dir: t.TempDir(), Umask: new(fs.FileMode(0o027))})
	exit, err := h.Ask(t.Context(), Command{
		Argv: shell(`echo "$KEPT,$DROPPED,$ADDED,$OF_THE_PROCESS"; pwd; umask; cat; echo oops >&2; exit 3`),
		Env:  []string{"ADDED=a=b", "DROPPED"}, Stdin: strings.NewReader("given"),
	})
	want := Exit{Code: 3, Stdout: "1,,a=b,\n" + h.Settings().Dir + "\n0027\ngiven", Stderr: "oops\n", PID: exit.PID}
	if err != nil || exit != want {
		t.Errorf("got %+v, %v; want %+v", exit, err, want)
	}
}

func TestProgramsAreFoundOnTheHostsPath(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "greet"), []byte("#!/bin/sh\necho no >&2; exit 1\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := New([]string{"PATH=" + folder}).Output(t.Context(), "greet"); err == nil || err.Error() != "greet exited with status 1: no" {
		t.Errorf("on the PATH: %v", err)
	}
	if _, err := New(nil).Output(t.Context(), "greet"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("off the PATH: %v", err)
	}
}

func TestASignalIsANegativeCode(t *testing.T) {
	if exit, err := New(nil).Ask(t.Context(), Command{Argv: shell("kill -9 $$")}); err != nil || exit.Code != -9 {
		t.Errorf("got %+v, %v", exit, err)
	}
}

func TestATimeoutStopsTheChildrenToo(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	command := Command{Argv: shell("(trap '' TERM; sleep 3600) & wait"), Stdout: writer, Timeout: 100 * time.Millisecond}
	if _, err := New(nil).Ask(t.Context(), command); !errors.Is(err, ErrTimeout) {
		t.Errorf("got %v", err)
	}
	writer.Close()
	if n, _ := reader.Read(make([]byte, 1)); n != 0 { // returns once the last child has gone
		t.Error("a child wrote after it was stopped")
	}
}

func TestAnEndedContextStartsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if exit, err := New(nil).Ask(ctx, Command{Argv: []string{"true"}, Background: true}); !errors.Is(err, context.Canceled) || exit.PID != 0 {
		t.Errorf("got %+v, %v", exit, err)
	}
}

func TestADaemonThatHoldsThePipesIsLeftRunning(t *testing.T) {
	t.Parallel()
	for _, merged := range []bool{false, true} {
		exit, err := New(nil).Ask(t.Context(), Command{Argv: shell("sleep 3600 & echo $!"), MergeErr: merged})
		pid, _ := strconv.Atoi(strings.TrimSpace(exit.Stdout))
		if err != nil || pid == 0 {
			t.Fatalf("got %+v, %v", exit, err)
		}
		if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
			t.Errorf("the daemon had gone: %v", err)
		}
	}
}

func TestMergedOutput(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]Exit{
		"echo a; echo b >&2; exit 3":              {Code: 3, Stdout: "a\nb\n"},
		"echo a; sleep 0.3; echo b":               {Stdout: "a\nb\n"},
		"(sleep 0.3; echo late) &":                {Stdout: "late\n"},
		"echo a; exec >&- 2>&-; sleep .3; exit 4": {Code: 4, Stdout: "a\n"},
	} {
		exit, err := New(nil).Ask(t.Context(), Command{Argv: shell(script), MergeErr: true})
		if want.PID = exit.PID; err != nil || exit != want {
			t.Errorf("%s gave %+v, %v", script, exit, err)
		}
	}
}

func TestATimeoutEndsACommandThatIgnoresIt(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"trap '' TERM; sleep 3600", "sleep 3600 &"} {
		if _, err := New(nil).Ask(t.Context(), Command{Argv: shell(script), MergeErr: true, Timeout: 200 * time.Millisecond}); !errors.Is(err, ErrTimeout) {
			t.Errorf("%s gave %v", script, err)
		}
	}
}

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		` a  'b c'"d" '' #e`: {"a", "b cd", "", "#e"},
		`"\$x \" \\" \ y`:    {`\$x " \`, " y"},
		`'\' a|b`:            {`\`, "a|b"},
		`"open`:              nil,
		`tail\`:              nil,
	} {
		if got, err := Split(line); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("Split(%q) = %q, %v", line, got, err)
		}
	}
}

func TestSplitUndoesQuote(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.String().Draw(t, "word")
		if got, err := Split(Quote(word) + " " + Quote(word)); err != nil || !slices.Equal(got, []string{word, word}) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestATransactionOutlivesAnInterruption(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	interrupt := io.MultiReader(spy(cancel), strings.NewReader("go\n"))
	command := Command{Argv: shell("read word; sleep 0.2; echo $word; echo on >&2"), Stdin: interrupt, Transaction: true}
	exit, err := NewWriter(New(nil)).Run(ctx, command)
	if err != nil || exit.Stdout != "go\n" || exit.Stderr != "on\n" {
		t.Errorf("got %+v, %v", exit, err)
	}
}

func TestLongOutputKeepsItsStartAndItsEnd(t *testing.T) {
	var output capture
	long := io.MultiReader(strings.NewReader("start"), io.LimitReader(zeros{}, 300<<20), strings.NewReader("end"))
	_, err := output.ReadFrom(long)
	text := output.String()
	if err != nil || len(text) > 4<<20 || !strings.HasPrefix(text, "start") || !strings.HasSuffix(text, "end") {
		t.Errorf("got %d bytes, %v", len(text), err)
	}
}
