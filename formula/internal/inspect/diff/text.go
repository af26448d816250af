package diff

import (
	"fmt"
	"strings"

	"formula/formula/internal/present/visible"
)

var signs = map[Change]string{Added: "+", Removed: "-", Changed: "~"}

// Text is the report for a terminal or a log.
func (r *Report) Text(color bool) string { return r.changesAsText(color) + r.summary() + "\n" }

// changesAsText ends in an empty line, unless there is nothing to show.
func (r *Report) changesAsText(color bool) string {
	var out strings.Builder
	for _, s := range r.States {
		heading := fmt.Sprintf("%s %s %s", signs[s.Change], s.Function, s.label())
		out.WriteString(paint(visible.Line(heading)+"  ("+visible.Line(s.At.String())+")\n", color))
		for _, line := range s.details() {
			out.WriteString("    " + paint(line+"\n", color))
		}
	}
	for _, s := range r.Uncompared {
		fmt.Fprintf(&out, "? %s  (%s)\n", visible.Line(s.Function+" "+s.label()), visible.Line(s.At.String()))
		for _, line := range errorLines("fails to render on both sides", s.NewError) {
			out.WriteString("    " + line + "\n")
		}
	}
	for _, f := range r.Files {
		out.WriteString("\n")
		if notes := f.notes(); notes != "" {
			fmt.Fprintf(&out, "%s %s: %s\n", signs[f.Change], visible.Line(f.Path), notes)
		}
		for line := range strings.Lines(visible.Block(f.Diff)) {
			out.WriteString(paint(line, color))
		}
	}
	if out.Len() > 0 {
		out.WriteString("\n")
	}
	return out.String()
}

func paint(line string, color bool) string {
	code := map[byte]string{'+': "32", '-': "31", '~': "33", '@': "36"}[line[0]]
	if !color || code == "" {
		return line
	}
	return "\x1b[" + code + "m" + strings.TrimSuffix(line, "\n") + "\x1b[0m\n"
}

func (s State) label() string {
	if s.Name == s.ID {
		return s.ID
	}
	return s.ID + ": " + s.Name
}

// details are the lines under a state's heading. Each starts with a sign, and holds no control character.
func (s State) details() []string {
	var lines []string
	for _, argument := range s.Arguments {
		if argument.Old != nil {
			lines = append(lines, visible.Line("- "+argument.Key+": "+argument.Old.String()))
		}
		if argument.New != nil {
			lines = append(lines, visible.Line("+ "+argument.Key+": "+argument.New.String()))
		}
	}
	if s.Moved && s.After == "" {
		lines = append(lines, "! now comes first")
	} else if s.Moved {
		lines = append(lines, "! now comes after "+visible.Line(s.After))
	}
	lines = append(lines, errorLines("failed to render before", s.OldError)...)
	return append(lines, errorLines("fails to render", s.NewError)...)
}

func errorLines(lead, message string) []string {
	var lines []string
	prefix := "! " + lead + ": "
	for line := range strings.Lines(message) {
		lines = append(lines, prefix+visible.Line(strings.TrimSuffix(line, "\n")))
		prefix = "!   "
	}
	return lines
}

// notes are what a file's diff does not tell.
func (f File) notes() string {
	var notes []string
	if f.OldMode != "" {
		notes = append(notes, "mode "+f.OldMode+" becomes "+f.NewMode)
	}
	if f.Remark != "" {
		notes = append(notes, f.Remark)
	}
	if len(notes) == 0 && f.Diff == "" {
		return "no content"
	}
	return strings.Join(notes, "; ")
}

func (r *Report) summary() string {
	text := "Nothing differs."
	if r.Differs() {
		states := map[Change]int{}
		files := map[Change]int{}
		for _, s := range r.States {
			states[s.Change]++
		}
		for _, f := range r.Files {
			files[f.Change]++
		}
		text = "States: " + tally(states) + ". Files: " + tally(files) + "."
	}
	if len(r.Uncompared) > 0 {
		text += fmt.Sprintf(" States whose files could not be compared: %d.", len(r.Uncompared))
	}
	return text
}

func tally(counts map[Change]int) string {
	return fmt.Sprintf("%d added, %d removed, %d changed", counts[Added], counts[Removed], counts[Changed])
}
