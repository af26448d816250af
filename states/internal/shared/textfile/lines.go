package textfile

import (
	"slices"
	"strings"
)

// Lines splits text after each newline. Joining the lines gives the text back.
func Lines(text string) []string {
	room := strings.Count(text, "\n") + 2 // for a last line with no newline, and for one that an edit adds
	return slices.AppendSeq(make([]string, 0, room), strings.Lines(text))
}

// Bodies splits text into lines without their endings.
func Bodies(text string) []string {
	var bodies []string
	for line := range strings.Lines(text) {
		bodies = append(bodies, Body(line))
	}
	return bodies
}

// Body is line without its ending.
func Body(line string) string {
	if body, ended := strings.CutSuffix(line, "\n"); ended {
		return strings.TrimSuffix(body, "\r")
	}
	return line
}

// Ending is what ends line: LF, CRLF or nothing.
func Ending(line string) string { return line[len(Body(line)):] }

// Indent is the blanks that line starts with.
func Indent(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// Ended is text with a newline after its last line, so that more can follow.
func Ended(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// Join makes whole lines of bodies.
func Join(bodies ...string) string {
	if len(bodies) == 0 {
		return ""
	}
	return strings.Join(bodies, "\n") + "\n"
}

// Append puts lines after the last one of text.
func Append(text string, bodies ...string) string {
	if len(bodies) == 0 {
		return text
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		return text + "\n" + Join(bodies...) // Ended would copy the text once more
	}
	return text + Join(bodies...)
}

// Rewrite returns text with each line replaced by what change makes of it. It copies the text only if that differs.
func Rewrite(text string, change func(line string) string) string {
	var out strings.Builder
	copied := 0 // how much of text is in out
	at := 0
	for line := range strings.Lines(text) {
		if changed := change(line); changed != line {
			if out.Cap() == 0 {
				out.Grow(len(text) + len(text)/4 + len(changed))
			}
			out.WriteString(text[copied:at])
			out.WriteString(changed)
			copied = at + len(line)
		}
		at += len(line)
	}
	if copied == 0 {
		return text
	}
	out.WriteString(text[copied:])
	return out.String()
}
