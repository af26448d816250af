package fileedit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/pyre"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

// block is a marked block as a state or a function wants it.
type block struct {
	MarkerStart       string `default:"#-- start managed zone --"`
	MarkerEnd         string `default:"#-- end managed zone --"`
	Content           string
	AppendIfNotFound  bool
	PrependIfNotFound bool
	Backup            any `default:".bak"`
}

// blockAnchor is the line beside which a new block goes.
type blockAnchor struct {
	InsertBeforeMatch string
	InsertAfterMatch  string
}

type blockState struct {
	target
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
	states.Register(states.Spec[blockState]{
		Name:    "file.blockreplace",
		Doc:     doc,
		Check:   checkBlock,
		Manages: manages[*blockState],
	})
	states.RegisterAction("file.blockreplace", doc, callBlock)
}

func (a *blockState) managed(env *states.Env) states.Managed { return a.addTo(a.target.managed(env)) }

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
	change := edit{file: file, text: text, backup: backupSuffix(a.Backup)}
	return change.plan("Changes would be made", a.ShowChanges), nil
}

func callBlock(env *states.Env, w host.Writer, a *blockCall) (any, error) {
	file, err := readOperand(env, a.Path)
	if err != nil {
		return nil, err
	}
	text, err := a.apply(file.Text, a.AppendNewline, a.blockAnchor)
	change := edit{file: file, text: text, backup: backupSuffix(a.Backup)}
	if err == nil && !a.DryRun {
		err = change.save(w)
	}
	return change.report(a.ShowChanges), err
}

func (b *block) apply(text string, appendNewline *bool, anchor blockAnchor) (string, error) {
	places := []bool{
		b.AppendIfNotFound, b.PrependIfNotFound, anchor.InsertBeforeMatch != "", anchor.InsertAfterMatch != "",
	}
	first := slices.Index(places, true)
	if slices.Contains(places[first+1:], true) {
		return "", errors.New("Only one of append_if_not_found, prepend_if_not_found, insert_before_match, " +
			"and insert_after_match is permitted")
	}
	content := strings.ReplaceAll(b.Content, "\r\n", "\n")
	if appendNewline == nil && !strings.HasSuffix(content, "\n") || appendNewline != nil && *appendNewline {
		content += "\n"
	}
	marks := markers{start: strings.TrimRight(b.MarkerStart, "\r\n"), end: strings.TrimRight(b.MarkerEnd, "\r\n")}
	whole := marks.start + "\n" + content + marks.end + "\n"
	if err := marks.validate(whole, content); err != nil {
		return "", err
	}
	blocks, err := marks.find(text)
	mayAdd := first >= 0
	if len(blocks) == 0 && !mayAdd {
		// The block must be there already, so the markers may be only the start of its words.
		marks.partial = true
		blocks, err = marks.find(text)
	}
	switch {
	case err != nil:
		return "", err
	case len(blocks) > 0:
		return fill(text, blocks, content), nil
	case b.PrependIfNotFound:
		return whole + text, nil
	case b.AppendIfNotFound:
		return textfile.Ended(text) + whole, nil
	}
	return anchor.insert(text, whole)
}

// fill puts content into every block. It copies the text only if that changes it.
func fill(text string, blocks []span, content string) string {
	if !slices.ContainsFunc(blocks, func(b span) bool { return text[b.start:b.end] != content }) {
		return text
	}
	var pieces []string
	copied := 0
	for _, b := range blocks {
		pieces = append(pieces, text[copied:b.start], content)
		copied = b.end
	}
	return strings.Join(append(pieces, text[copied:]), "")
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
