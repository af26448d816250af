// Package diag says where in a user's files something is, and what is wrong there.
package diag

import (
	"fmt"
	"strconv"
	"strings"
)

// Position is a line of a source file. Line counts from 1, and is 0 when unknown.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Line is a numbered line of text.
type Line struct {
	Number int
	Text   string
}

// Error is a fault in a user's file. It quotes only the lines at fault, since the file may hold secrets.
type Error struct {
	Position
	Err      error
	Source   string     // the line at Position, if known
	Rendered []Line     // the lines at fault in a template's output
	Chain    []Position // the imports, includes and calls that led here, innermost first
}

// Errorf makes an Error with no quoted lines.
func Errorf(at Position, format string, args ...any) *Error {
	return &Error{Position: at, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Unwrap() error { return e.Err }

func (e *Error) Error() string {
	var text strings.Builder
	if e.File != "" {
		fmt.Fprintf(&text, "%s: ", e.Position)
	} else if e.Line > 0 {
		fmt.Fprintf(&text, "line %d: ", e.Line)
	}
	text.WriteString(e.Err.Error())
	if e.Source != "" {
		fmt.Fprintf(&text, "\n%5d | %s", e.Line, clip(e.Source))
	}
	if len(e.Rendered) > 0 {
		text.WriteString("\n  rendered as:")
	}
	for _, line := range e.Rendered {
		fmt.Fprintf(&text, "\n%5d | %s", line.Number, clip(line.Text))
	}
	if strings.Contains(e.Source, "\u00a0") {
		text.WriteString("\n  the line has a no-break space (U+00A0), which looks like a space and is not one")
	}
	for i, from := range e.Chain {
		if i == maxChainLength {
			fmt.Fprintf(&text, "\n  and %d more", len(e.Chain)-i)
			break
		}
		fmt.Fprintf(&text, "\n  from %s", from)
	}
	return text.String()
}

// Limits on how much an Error prints.
const (
	maxChainLength = 12
	maxLineLength  = 200
)

func clip(line string) string {
	if len(line) <= maxLineLength {
		return line
	}
	return strings.ToValidUTF8(line[:maxLineLength], "") + "..."
}

// LineOf returns line number of text without its ending, or "" if there is none.
func LineOf(text string, number int) string {
	for line := range strings.Lines(text) {
		number--
		if number == 0 {
			return strings.TrimRight(line, "\r\n")
		}
	}
	return ""
}
