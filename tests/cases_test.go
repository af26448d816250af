// Package tests runs the whole program on the cases in this folder. See docs/contributing.md for their format.
package tests

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pmezard/go-difflib/difflib"
	"github.com/rogpeppe/go-internal/txtar"

	_ "formula/formula" // so that a change to the program runs the cases again
)

var saltCall = flag.String("record", "", "write each case's want from what this salt-call of a real Salt does")

// programs is the folder of the built formula and casetool.
var programs string

func TestMain(m *testing.M) {
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (code int, err error) {
	syscall.Umask(0o022) // the cases show modes
	programs, err = os.MkdirTemp("", "formula-tests")
	if err != nil {
		return 1, err
	}
	defer os.RemoveAll(programs)
	build := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-ldflags=-s -w", "-o", programs)
	if detectsRaces() {
		build.Args = append(build.Args, "-race")
	} else {
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	build.Args = append(build.Args, "../cmd/formula", "./internal/casetool")
	if output, err := build.CombinedOutput(); err != nil {
		return 1, fmt.Errorf("go build: %w\n%s", err, output)
	}
	return m.Run(), nil
}

// detectsRaces says whether this is `go test -race`. The program is then built so too.
func detectsRaces() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// testCase is a header, a script, the files to lay under /, and the output that is wanted.
type testCase struct {
	*txtar.Archive
	path string
}

// setting is the words of every header line "NAME: ...".
func (c testCase) setting(name string) (words []string) {
	for line := range strings.Lines(string(c.Comment)) {
		if rest, ok := strings.CutPrefix(line, name+": "); ok {
			words = append(words, strings.Fields(rest)...)
		}
	}
	return words
}

func (c testCase) want() *txtar.File {
	i := slices.IndexFunc(c.Files, func(file txtar.File) bool { return file.Name == "want" })
	if i < 0 {
		i = len(c.Files)
		c.Files = append(c.Files, txtar.File{Name: "want"})
	}
	return &c.Files[i]
}

func TestCases(t *testing.T) {
	err := fs.WalkDir(os.DirFS("cases"), ".", func(path string, _ fs.DirEntry, err error) error {
		if name, ok := strings.CutSuffix(path, ".txtar"); ok {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				check(t, filepath.Join("cases", path))
			})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func check(t *testing.T, path string) {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	c := testCase{archive, path}
	if *saltCall != "" && slices.Contains(c.setting("reference"), "none") {
		t.Skip("its want is written, not recorded")
	}
	place := choosePlace(t, c)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	command := place.command(ctx, t, c)
	var stdout, stderr bytes.Buffer
	command.Stdout = &stdout
	command.Stderr = &stderr
	command.WaitDelay = time.Second
	err = command.Run()
	got := place.restore(stdout.String())
	want := c.want()
	if *saltCall != "" {
		want.Data = []byte(got)
		if err := os.WriteFile(path, txtar.Format(c.Archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if _, race, found := strings.Cut(stderr.String(), "WARNING: DATA RACE"); found {
		t.Errorf("%s has a data race:%s", path, race[:min(len(race), 8000)])
	}
	if got != string(want.Data) || got == "" {
		diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
			A:        difflib.SplitLines(string(want.Data)),
			B:        difflib.SplitLines(got),
			FromFile: "want",
			ToFile:   "got",
			Context:  2,
		})
		stderrTail := stderr.Bytes()[max(0, stderr.Len()-3000):]
		t.Errorf("%s\n%s\nerror: %v\nstderr:\n%s", path, diff, err, stderrTail)
	}
}

// runsAll says whether no case may be left out, as in CI.
func runsAll() bool { return os.Getenv("FORMULA_TEST_ALL") != "" }

// leaveOut skips a case that cannot run here, or fails it if every case must run.
func leaveOut(t *testing.T, format string, args ...any) {
	if runsAll() {
		t.Fatalf("cannot run: "+format, args...)
	}
	t.Skipf("left out: "+format, args...)
}
