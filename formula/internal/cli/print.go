package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"formula/formula/internal/present/output"
	"formula/jinja/value"
)

// choice is a flag that takes one of a few words, so that a wrong one is refused before anything runs.
type choice struct {
	chosen *string
	words  []string
}

func (c choice) String() string { return *c.chosen }
func (c choice) Type() string   { return "FORMAT" }

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose from %s", strings.Join(c.words, ", "))
	}
	*c.chosen = word
	return nil
}

// addOutFlag adds --out. With no formats given, it takes the names of Salt's outputters.
func addOutFlag(command *cobra.Command, out *string, fallback, usage string, formats ...string) {
	if len(formats) == 0 {
		formats = output.Names()
	}
	*out = fallback
	command.Flags().Var(choice{out, formats}, "out", usage+": "+strings.Join(formats, ", "))
	_ = command.RegisterFlagCompletionFunc("out", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

func useColor(file *os.File) bool {
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(file.Fd()))
}

// terminalWidth is 0 where output must stay plain, with no line redrawn.
func terminalWidth(file *os.File) int {
	if !useColor(file) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// printAs prints data, which is {host: return}, with one of Salt's outputters.
func printAs(file *os.File, outputter string, data any, opts *value.Dict) error {
	return printWith(file, outputter, data, output.Options{Opts: opts, Color: useColor(file)})
}

func printWith(out io.Writer, outputter string, data any, options output.Options) error {
	text, err := output.Format(outputter, data, options)
	if err != nil || text == "" {
		return err
	}
	return cmp.Or(write(out, text), write(out, "\n")) // joining them would copy all of a large run's output
}

// write takes a reader that has gone away as no fault.
func write(out io.Writer, text string) error {
	if _, err := io.WriteString(out, text); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}
