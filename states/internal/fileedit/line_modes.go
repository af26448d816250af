package fileedit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/pyre"
	"formula/states/internal/shared/textfile"
)

const (
	whitespace = " \t\n\r\f\v"
	nowhere    = -1
)

// lineEditor is one application of file.line to a text.
// A line is known by the offset at which it starts, since a list of the lines can be larger than the file.
type lineEditor struct {
	*lineOptions
	text string
}

func (o *lineOptions) apply(text string) (string, error) {
	mode := strings.ToLower(o.Mode)
	step := map[string]func(*lineEditor) error{
		"delete": (*lineEditor).delete, "replace": (*lineEditor).replace,
		"insert": (*lineEditor).insert, "ensure": (*lineEditor).ensure,
	}[mode]
	switch {
	case mode == "":
		return "", errors.New("Mode was not defined. How to process the file?")
	case step == nil:
		return "", fmt.Errorf(`Unknown mode: "%s"`, mode)
	case o.Content == nil && mode != "delete":
		return "", errors.New("Content can only be empty if mode is ['delete']")
	}
	editor := &lineEditor{lineOptions: o, text: text}
	err := step(editor)
	return editor.text, err
}

// next is where the following line starts, or else the end of the text. The first line follows nowhere.
func (e *lineEditor) next(line int) int {
	if line == nowhere {
		return 0
	}
	newline := strings.IndexByte(e.text[line:], '\n')
	if newline < 0 {
		return len(e.text)
	}
	return line + newline + 1
}

// previous is where the line above starts, or nowhere.
func (e *lineEditor) previous(line int) int {
	if line <= 0 {
		return nowhere
	}
	return strings.LastIndexByte(e.text[:line-1], '\n') + 1
}

// startAbove is where content would start, if it stood just above a line.
func (e *lineEditor) startAbove(line int, content string) int {
	for range max(1, len(textfile.Lines(content))) {
		line = e.previous(line)
	}
	return line
}

// at is the text of a line, with its ending.
func (e *lineEditor) at(line int) string { return e.text[line:e.next(line)] }

// matching finds the lines that hold pattern, as a regular expression or as plain text.
func (e *lineEditor) matching(pattern *string) (found []int, err error) {
	if pattern == nil || *pattern == "" || e.text == "" {
		return nil, nil
	}
	compiled, err := pyre.Compile(*pattern, pyre.DotAll)
	if err != nil {
		return nil, fmt.Errorf("%w: '%s'", err, *pattern)
	}
	offset := 0
	for line := range strings.Lines(e.text) {
		match, err := compiled.Search(line)
		if err != nil {
			return nil, err
		}
		if match != nil || strings.Contains(line, *pattern) {
			found = append(found, offset)
		}
		offset += len(line)
	}
	return found, nil
}

func (e *lineEditor) target() ([]int, error) {
	if e.Match == "" && e.Before == nil && e.After == nil {
		return e.matching(e.Content)
	}
	return e.matching(&e.Match)
}

// anchors finds the lines that after and before name. Each may be nowhere, but not in two places.
func (e *lineEditor) anchors() (after, before int, err error) {
	only := func(name string, pattern *string) (int, error) {
		found, err := e.matching(pattern)
		if len(found) > 1 {
			// The line that an earlier run put beside the anchor may match too.
			found = slices.DeleteFunc(found, func(line int) bool { return e.holds(line, e.indentedLike(line)) })
		}
		if len(found) > 1 {
			return nowhere, fmt.Errorf(`Found more than expected occurrences in "%s" expression`, name)
		} else if len(found) == 0 {
			return nowhere, err
		}
		return found[0], nil
	}
	after, afterErr := only("after", e.After)
	before, beforeErr := only("before", e.Before)
	return after, before, cmp.Or(afterErr, beforeErr)
}

// delete removes every line that matches.
func (e *lineEditor) delete() error {
	found, err := e.target()
	e.rewrite(found, func(int) string { return "" })
	return err
}

// replace changes the first line that matches. Where the content does not match, it changes them all, since each later
// run would take the next.
func (e *lineEditor) replace() error {
	found, err := e.target()
	if len(found) == 0 {
		return err
	}
	first := &lineEditor{lineOptions: e.lineOptions, text: e.replacement(found[0])}
	stillMatching, err := first.target()
	if len(stillMatching) > 0 {
		found = found[:1]
	}
	e.rewrite(found, e.replacement)
	return err
}

// replacement is the content as it would stand in the place of a line.
func (e *lineEditor) replacement(line int) string {
	return endWith(e.indentedLike(line), textfile.Ending(e.at(line)))
}

// rewrite puts in the place of each of those lines what change gives for it.
func (e *lineEditor) rewrite(lines []int, change func(line int) string) {
	if len(lines) == 0 {
		return
	}
	size := len(e.text)
	for _, line := range lines {
		size += len(change(line)) - len(e.at(line))
	}
	var edited strings.Builder
	edited.Grow(size) // exactly, since the file may be large
	copied := 0
	for _, line := range lines {
		edited.WriteString(e.text[copied:line])
		edited.WriteString(change(line))
		copied = e.next(line)
	}
	edited.WriteString(e.text[copied:])
	e.text = edited.String()
}

func (e *lineEditor) insert() error {
	switch e.Location {
	case "start":
		e.placeAfter(nowhere, strings.TrimRight(*e.Content, whitespace))
		return nil
	case "end":
		e.placeBefore(len(e.text), e.indentedLike(nowhere))
		return nil
	case "":
	default:
		return fmt.Errorf(`Unknown location: "%s"; use start or end`, e.Location)
	}
	after, before, err := e.anchors()
	switch {
	case err != nil:
		return err
	case before != nowhere:
		e.placeBefore(before, e.indentedLike(before))
	case after != nowhere:
		e.placeAfter(after, e.indentedLike(after))
	case e.Before == nil && e.After == nil:
		return errors.New(`On insert either "location" or "before/after" conditions are required.`)
	default:
		return errors.New("Neither before or after was found in file")
	}
	return nil
}

func (e *lineEditor) ensure() error {
	after, before, err := e.anchors()
	switch {
	case err != nil:
		return err
	case after != nowhere && before != nowhere:
		return e.ensureBetween(after, before)
	case before != nowhere:
		e.placeBefore(before, e.indentedLike(e.previous(before)))
	case after != nowhere:
		e.placeAfter(after, e.indentedLike(after))
	default:
		return errors.New(
			"Wrong conditions? Unable to ensure line without knowing where to put it before and/or after.")
	}
	return nil
}

func (e *lineEditor) ensureBetween(after, before int) error {
	content := e.indentedLike(after)
	for line := range strings.Lines(e.text) {
		if strings.TrimLeft(line, whitespace) == *e.Content {
			return nil
		}
	}
	between := e.next(after)
	switch {
	case between == before:
		e.put(before, content)
	case e.next(between) == before:
		e.overwrite(between, content)
	case e.startAbove(before, content) != between || !e.holds(between, content):
		return errors.New(`Found more than one line between boundaries "before" and "after".`)
	}
	return nil
}

// indentedLike is the content, with the indentation of a line if that is wanted.
func (e *lineEditor) indentedLike(line int) string {
	if !e.Indent {
		return *e.Content
	}
	content := strings.TrimLeft(*e.Content, whitespace)
	if line == nowhere {
		return content
	}
	return textfile.Indent(e.at(line)) + content
}

// holds says whether the lines from start on are the content already, however its first line is indented.
func (e *lineEditor) holds(start int, content string) bool {
	wanted := textfile.Bodies(cmp.Or(content, "\n"))
	if start == nowhere {
		return false
	}
	end := start
	for range wanted {
		if end == len(e.text) {
			return false
		}
		end = e.next(end)
	}
	have := strings.Join(textfile.Bodies(e.text[start:end]), "\n")
	trim := strings.TrimSpace
	if !e.Indent {
		trim = func(text string) string { return strings.TrimRight(text, whitespace) }
	}
	return trim(have) == trim(strings.Join(wanted, "\n"))
}

func (e *lineEditor) placeAfter(line int, content string) {
	if below := e.next(line); !e.holds(below, content) {
		e.put(below, content)
	}
}

func (e *lineEditor) placeBefore(line int, content string) {
	if !e.holds(e.startAbove(line, content), content) {
		e.put(line, content)
	}
}

// put inserts content before a line. A file that had no final newline still has none.
func (e *lineEditor) put(line int, content string) {
	ending := "\n"
	if e.text != "" {
		ending = textfile.Ending(e.at(max(e.previous(line), 0)))
	} else if e.Location == "end" {
		ending = ""
	}
	lineBreak := ""
	if ending == "" && line > 0 {
		lineBreak = "\n"
	} else if ending == "" && e.text != "" {
		ending = "\n"
	}
	e.text = e.text[:line] + lineBreak + endWith(content, ending) + e.text[line:]
}

func (e *lineEditor) overwrite(line int, content string) {
	e.rewrite([]int{line}, func(int) string { return endWith(content, textfile.Ending(e.at(line))) })
}

func endWith(content, ending string) string {
	if ending == "" || strings.HasSuffix(content, "\n") {
		return content
	}
	return strings.TrimRight(content, whitespace) + ending
}
