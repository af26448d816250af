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

// lineEditor is one application of file.line to a file's lines.
type lineEditor struct {
	*lineOptions
	lines   []string
	changed bool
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
	editor := &lineEditor{lineOptions: o, lines: textfile.Lines(text)}
	if err := step(editor); err != nil || !editor.changed {
		return text, err
	}
	return strings.Join(editor.lines, ""), nil
}

// matching finds the lines that hold pattern, as a regular expression or as plain text.
func (e *lineEditor) matching(pattern *string) (found []int, err error) {
	if pattern == nil || *pattern == "" || len(e.lines) == 0 {
		return nil, nil
	}
	compiled, err := pyre.Compile(*pattern, pyre.DotAll)
	if err != nil {
		return nil, fmt.Errorf("%w: '%s'", err, *pattern)
	}
	for i, line := range e.lines {
		match, err := compiled.Search(line)
		if err != nil {
			return nil, err
		}
		if match != nil || strings.Contains(line, *pattern) {
			found = append(found, i)
		}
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
	for _, line := range found {
		e.lines[line] = ""
		e.changed = true
	}
	return err
}

func (e *lineEditor) replace() error {
	found, err := e.target()
	if len(found) > 0 {
		e.overwrite(found[0], e.indentedLike(found[0]))
	}
	return err
}

func (e *lineEditor) insert() error {
	switch e.Location {
	case "start":
		e.placeAfter(nowhere, strings.TrimRight(*e.Content, whitespace))
		return nil
	case "end":
		e.placeBefore(len(e.lines), e.indentedLike(nowhere))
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
		e.placeBefore(before, e.indentedLike(before-1))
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
	isContent := func(line string) bool { return strings.TrimLeft(line, whitespace) == *e.Content }
	switch {
	case slices.ContainsFunc(e.lines, isContent):
	case after+1 == before:
		e.put(before, content)
	case after+2 == before:
		e.overwrite(after+1, content)
	case after+1+len(textfile.Lines(content)) != before || !e.holds(after+1, content):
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
	return textfile.Indent(e.lines[line]) + content
}

// holds says whether the lines from start on are the content already, however its first line is indented.
func (e *lineEditor) holds(start int, content string) bool {
	wanted := textfile.Bodies(cmp.Or(content, "\n"))
	if start < 0 || start+len(wanted) > len(e.lines) {
		return false
	}
	have := strings.Join(textfile.Bodies(strings.Join(e.lines[start:start+len(wanted)], "")), "\n")
	trim := strings.TrimSpace
	if !e.Indent {
		trim = func(text string) string { return strings.TrimRight(text, whitespace) }
	}
	return trim(have) == trim(strings.Join(wanted, "\n"))
}

func (e *lineEditor) placeAfter(line int, content string) {
	if !e.holds(line+1, content) {
		e.put(line+1, content)
	}
}

func (e *lineEditor) placeBefore(line int, content string) {
	if !e.holds(line-max(1, len(textfile.Lines(content))), content) {
		e.put(line, content)
	}
}

// put inserts content before line at. A file that had no final newline still has none.
func (e *lineEditor) put(at int, content string) {
	ending := "\n"
	if len(e.lines) > 0 {
		ending = textfile.Ending(e.lines[max(at-1, 0)])
	} else if e.Location == "end" {
		ending = ""
	}
	if ending == "" && at > 0 {
		e.lines[at-1] += "\n"
	} else if ending == "" && len(e.lines) > 0 {
		ending = "\n"
	}
	e.changed = true
	e.lines = slices.Insert(e.lines, at, endWith(content, ending))
}

func (e *lineEditor) overwrite(line int, content string) {
	e.changed = true
	e.lines[line] = endWith(content, textfile.Ending(e.lines[line]))
}

func endWith(content, ending string) string {
	if ending == "" || strings.HasSuffix(content, "\n") {
		return content
	}
	return strings.TrimRight(content, whitespace) + ending
}
