// Summary reads `go test -json`. It prints what `go test` does, and then names each test that was left out,
// which `go test` shows only among all the others.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

type event struct{ Action, Package, Test, Output string }

type tally struct {
	output         map[string][]string // of each test that is still running
	passed, failed int
	leftOut        []string
	broken         bool // a package failed, or did not build
}

func main() {
	t := tally{output: map[string][]string{}}
	events := json.NewDecoder(os.Stdin)
	for {
		var e event
		if err := events.Decode(&e); err != nil {
			t.broken = t.broken || !errors.Is(err, io.EOF)
			break
		}
		t.add(e)
	}
	for _, lines := range t.output { // of tests that a crash or a time-out cut short
		fmt.Print(strings.Join(lines, ""))
	}
	fmt.Printf("%s%d passed, %d failed, %d left out\n", strings.Join(t.leftOut, ""), t.passed, t.failed, len(t.leftOut))
	if t.broken || t.passed == 0 {
		os.Exit(1)
	}
}

func (t *tally) add(e event) {
	t.broken = t.broken || e.Action == "fail" || e.Action == "build-fail"
	if e.Test == "" {
		if e.Output != "PASS\n" && !strings.HasPrefix(e.Output, "?") {
			fmt.Print(e.Output)
		}
		return
	}
	name := e.Package + " " + e.Test
	lines := t.output[name]
	switch e.Action {
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") {
			t.output[name] = append(lines, e.Output)
		}
		return
	case "pass":
		t.passed++
	case "fail":
		t.failed++
		fmt.Print(strings.Join(lines, ""))
	case "skip":
		t.leftOut = append(t.leftOut, fmt.Sprintf("--- SKIP: %s: %s\n", name, strings.TrimSpace(lines[0])))
	default:
		return
	}
	delete(t.output, name)
}
