package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/present/report"
	"formula/formula/internal/result"
)

// showNewFiles is the setting that makes test mode give a new file's content as a diff, which Salt's does not.
const showNewFiles = "show_new_files"

// reviewFlags help a person or a program to look a run over, on this machine or on others.
type reviewFlags struct {
	ask, changes bool
	report       string
}

func (f *reviewFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&f.ask, "ask", false, "preview the run, and ask before applying it")
	flags.BoolVar(&f.changes, "changes", false, "leave out the states that had nothing to do")
	flags.StringVar(&f.report, "report", "", "write what became of each host to this JSON `FILE` too")
}

func (f *reviewFlags) checkTerminal() error {
	if f.ask && !term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.New("--ask needs a terminal to ask on; use --test to preview without one")
	}
	return nil
}

// reported writes the file of --report after run, whatever comes of it, so that no older report passes for this one.
func (f *reviewFlags) reported(test bool, run func() (*result.Rollout, error)) error {
	if f.report == "" {
		_, err := run()
		return err
	}
	file, err := createPrivate(f.report) // it holds the diffs of files
	if err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	started := time.Now()
	done, runErr := run()
	if done == nil {
		done = &result.Rollout{Test: test}
	}
	if _, isStatus := errors.AsType[console.Exit](runErr); runErr != nil && !isStatus {
		done.Stopped = runErr.Error()
	}
	text, err := report.JSON(done, started, f.changes)
	if err == nil {
		_, err = file.WriteString(text)
	}
	if err := cmp.Or(err, file.Close()); err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	return runErr
}

// createPrivate opens an empty file that only its owner can read, also where an older one had another mode.
func createPrivate(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		_ = file.Chmod(0o600) // one that another user owns is as that user wants it
	}
	return file, nil
}

// confirm asks on the terminal, and returns an error unless the answer is yes.
func confirm(ctx context.Context, question string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	fmt.Fprintf(os.Stderr, "\n%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of the input is a no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
		fmt.Fprintln(os.Stderr)
	}
	return errors.New("nothing was applied")
}
