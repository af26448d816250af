// Bench times the whole program: on workloads beside Salt, on trees that grow, and on many hosts.
// Run it from the top of the repository, as `make bench` does. See docs/performance.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// bench is what the measurements share.
type bench struct {
	formula, salt string // the paths of two programs named salt-call; salt may be empty
	only          *regexp.Regexp
	scratch       string
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) > 0 && helpers[args[0]] != nil {
		return helpers[args[0]](args[1:])
	}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	formula := flags.String("formula", "bin/formula", "the `binary` to measure")
	salt := flags.String("salt", "", "a real Salt's `salt-call` to compare with")
	only := flags.String("only", "", "measure what matches this `regexp`: workload/NAME, scale/NAME, review or hosts")
	publish := flags.Bool("publish", false,
		"put what was measured into "+figuresFile+", and redraw "+pageFile+" and its plot")
	_ = flags.Parse(args) // it exits on an error

	b, err := newBench(*formula, *salt, *only)
	defer os.RemoveAll(b.scratch)
	if err != nil {
		return err
	}
	measured, err := b.measure()
	if err != nil {
		return err
	}
	for _, table := range measured.tables() {
		if len(table.rows) > 0 {
			fmt.Print("\n", table)
		}
	}
	if *publish {
		if err := measured.publish(); err != nil {
			return err
		}
	}
	if misses := measured.misses(); len(misses) > 0 {
		return errors.New("goals were missed:\n  " + strings.Join(misses, "\n  "))
	}
	return nil
}

// helpers are the commands with which bench starts itself.
var helpers = map[string]func(args []string) error{}

func newBench(formula, salt, only string) (b bench, err error) {
	b.only, err = regexp.Compile(only)
	if err != nil {
		return b, err
	}
	formula, err = filepath.Abs(formula)
	if err != nil {
		return b, err
	}
	if salt != "" {
		b.salt, err = filepath.Abs(salt)
		if err != nil {
			return b, err
		}
	}
	b.scratch, err = os.MkdirTemp("", "formula-bench")
	if err != nil {
		return b, err
	}
	b.formula = filepath.Join(b.scratch, "salt-call")
	return b, os.Symlink(formula, b.formula)
}

func (b bench) measure() (f figures, err error) {
	f.Machine = describeMachine()
	f.Workloads, err = b.compareWorkloads()
	if err != nil {
		return f, err
	}
	f.Scale, err = b.scale()
	if err != nil {
		return f, err
	}
	f.Reviews, err = b.review()
	if err != nil {
		return f, err
	}
	f.Hosts, err = b.hosts()
	return f, err
}

// begin says whether a measurement is wanted, and announces it if so.
func (b bench) begin(name string) bool {
	wanted := b.only.MatchString(name)
	if wanted {
		fmt.Fprintln(os.Stderr, "measuring", name)
	}
	return wanted
}
