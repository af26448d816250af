package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/term"

	"formula/formula/internal/present/output"
	"formula/jinja/value"
)

// UseColor says whether output to the file may be coloured.
func UseColor(file *os.File) bool {
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(file.Fd()))
}

// Width is 0 where output must stay plain, with no line redrawn.
func Width(file *os.File) int {
	if !UseColor(file) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// PrintAs prints data, which is {host: return}, with one of Salt's outputters.
func PrintAs(file *os.File, outputter string, data any, opts *value.Dict) error {
	return PrintWith(file, outputter, data, output.Options{Opts: opts, Color: UseColor(file)})
}

// PrintWith is PrintAs with the options spelled out.
func PrintWith(out io.Writer, outputter string, data any, options output.Options) error {
	text, err := output.Format(outputter, data, options)
	if err != nil || text == "" {
		return err
	}
	return cmp.Or(Write(out, text), Write(out, "\n")) // joining them would copy all of a large run's output
}

// Write takes a reader that has gone away as no fault.
func Write(out io.Writer, text string) error {
	if _, err := io.WriteString(out, text); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}

// PrintJSON prints a report for programs.
func PrintJSON(data any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(data); err != nil {
		return err
	}
	return Write(os.Stdout, text.String())
}

// AskPassword reads a password from the terminal, without showing it.
func AskPassword() (string, error) {
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", errors.New("--askpass needs a terminal")
	}
	defer terminal.Close()
	fmt.Fprint(terminal, "Password: ")
	defer fmt.Fprintln(terminal)
	password, err := term.ReadPassword(int(terminal.Fd()))
	return string(password), err
}
