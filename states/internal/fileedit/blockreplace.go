package fileedit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/pyre"
	"formula/states"
	"formula/states/internal/shared/textfile"
)

type block struct {
	MarkerStart       string `default:"#-- start managed zone --"`
	MarkerEnd         string `default:"#-- end managed zone --"`
	Content           string
	AppendIfNotFound  bool
	PrependIfNotFound bool
	Backup            any `default:".bak"`
}

type blockAnchor struct {
	InsertBeforeMatch string
	InsertAfterMatch  string
}

type blockState struct {
	Name string `arg:",required"`
	block
	templates
	ShowChanges   bool `default:"true"`
	AppendNewline *bool
	blockAnchor
}

type blockCall struct {
	Path string `arg:",required"`
	block
	DryRun        bool
	ShowChanges   bool  `default:"true"`
	AppendNewline *bool `default:"false"`
	blockAnchor
}

func init() {
	const doc = "Sets the text between two marker lines of a file."
	states.Register(states.Spec[blockState]{Name: "file.blockreplace", Doc: doc, Check: checkBlock})
	states.RegisterFunction("file.blockreplace", doc, callBlock)
}

func checkBlock(env *states.Env, a *blockState) (states.Plan, error) {
	file, err := readTarget(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	rendered, err := a.render(env)
	if err != nil {
		return states.Plan{}, err
	}
	lines := accumulatedFor(env, file.Path)
	if a.Content != "" {
		lines = slices.Insert(lines, 0, a.Content)
	}
	a.Content = strings.Join(lines, "\n") + strings.Join(rendered, "")
	text, err := a.apply(file.Text, a.AppendNewline, a.blockAnchor)
	if err != nil {
		return states.Plan{}, fmt.Errorf("Encountered error managing block: %w", err)
	}
	return edit{file: file, text: text, backup: backupSuffix(a.Backup)}.plan("Changes would be made", a.ShowChanges), nil
}

func callBlock(env *states.Env, a *blockCall) (any, error) {
	file, err := readOperand(env, a.Path)
	if err != nil {
		return nil, err
	}
	text, err := a.apply(file.Text, a.AppendNewline, a.blockAnchor)
	change := edit{file: file, text: text, backup: backupSuffix(a.Backup)}
	if err == nil && !a.DryRun {
		err = change.commit(env)
	}
	return change.report(a.ShowChanges), err
}

func (b *block) apply(text string, appendNewline *bool, anchor blockAnchor) (string, error) {
	places := []bool{b.AppendIfNotFound, b.PrependIfNotFound, anchor.InsertBeforeMatch != "", anchor.InsertAfterMatch != ""}
	if first := slices.Index(places, true); slices.Contains(places[first+1:], true) {
		return "", errors.New("Only one of append_if_not_found, prepend_if_not_found, insert_before_match, and insert_after_match is permitted")
	}
	content := strings.ReplaceAll(b.Content, "\r\n", "\n")
	if appendNewline == nil && !strings.HasSuffix(content, "\n") || appendNewline != nil && *appendNewline {
		content += "\n"
	}
	if filled, found, err := b.fill(text, content); found || err != nil {
		return filled, err
	}
	whole := b.MarkerStart + "\n" + content + strings.TrimRight(b.MarkerEnd, "\r\n") + "\n"
	switch {
	case b.PrependIfNotFound:
		return whole + text, nil
	case b.AppendIfNotFound:
		return textfile.Ended(text) + whole, nil
	}
	return anchor.insert(text, whole)
}

// fill puts content into every marked block.
func (b *block) fill(text, content string) (filled string, found bool, err error) {
	var out strings.Builder
	inside := false
	for line := range strings.Lines(text) {
		if starts := strings.Contains(line, b.MarkerStart); starts || !inside {
			inside = starts
			out.WriteString(line)
		} else if end := strings.Index(line, b.MarkerEnd); end >= 0 {
			inside, found = false, true
			out.WriteString(content + line[end:])
		}
	}
	if inside {
		return "", false, errors.New("Unterminated marked block. End of file reached before marker_end.")
	}
	return out.String(), found, nil
}

func (a blockAnchor) insert(text, whole string) (string, error) {
	notFound := errors.New("Cannot edit marked block. Markers were not found in file.")
	expression := cmp.Or(a.InsertBeforeMatch, a.InsertAfterMatch)
	if expression == "" {
		return "", notFound
	}
	pattern, err := pyre.Compile(expression, 0)
	if err != nil {
		return "", err
	}
	at := 0
	for line := range strings.Lines(text) {
		match, err := pattern.Search(line)
		if err != nil {
			return "", err
		}
		if match == nil || a.InsertAfterMatch != "" {
			at += len(line)
		}
		if match != nil {
			return textfile.Ended(text[:at]) + whole + text[at:], nil
		}
	}
	return "", notFound
}
