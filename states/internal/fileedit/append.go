package fileedit

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
	"formula/states/textdiff"
)

// addition holds the arguments that file.append and file.prepend share.
type addition struct {
	target
	Text     any
	Makedirs bool
	templates
}

type appendState struct {
	addition
	IgnoreWhitespace bool `default:"true"`
}

type prependState struct {
	addition
	Header bool
}

type linesCall struct {
	Path  string `arg:",required"`
	Lines []any  `arg:",rest"`
	Args  bind.Optional
	Extra *value.Dict `arg:",extra"`
}

func init() {
	states.Register(states.Spec[appendState]{
		Name:    "file.append",
		Doc:     "Adds to the end of a file the text that it lacks.",
		Check:   checkAppend,
		Manages: manages[*appendState],
	})
	states.Register(states.Spec[prependState]{
		Name:    "file.prepend",
		Doc:     "Adds to the start of a file the text that it lacks.",
		Check:   checkPrepend,
		Manages: manages[*prependState],
	})
	states.RegisterAction("file.append", "Adds lines to the end of a file.", callAppend)
	states.RegisterAction("file.prepend", "Adds lines to the start of a file.", callPrepend)
}

func (a *addition) managed(env *states.Env) states.Managed { return a.addTo(a.target.managed(env)) }

func checkAppend(env *states.Env, a *appendState) (states.Plan, error) {
	return a.check(env, "Appended", func(file *textfile.File, chunks []string) (string, int, string) {
		lines := linesLacking(chunks, func(chunk string) bool { return a.isPresent(file.Text, chunk) })
		text := textfile.Append(file.Text, lines...)
		return text, len(lines), spacedDiff(file.Text, text)
	})
}

func (a *appendState) isPresent(text, chunk string) bool {
	if a.IgnoreWhitespace {
		return hasWords(text, chunk)
	}
	// Salt reads the text as a regular expression. One that is invalid can still be there as it is written.
	matched, _ := search(chunk, anyLine, text)
	return matched || strings.Contains(text, chunk)
}

func checkPrepend(env *states.Env, a *prependState) (states.Plan, error) {
	return a.check(env, "Prepended", func(file *textfile.File, chunks []string) (string, int, string) {
		lines := linesLacking(chunks, func(chunk string) bool { return !a.Header && hasWords(file.Text, chunk) })
		if a.Header && startsWithLines(file.Text, lines) {
			lines = nil
		}
		text := textfile.Join(lines...) + file.Text
		return text, len(lines), file.Diff(text)
	})
}

func startsWithLines(text string, bodies []string) bool {
	for line := range strings.Lines(text) {
		if len(bodies) == 0 || textfile.Body(line) != bodies[0] {
			break
		}
		bodies = bodies[1:]
	}
	return len(bodies) == 0
}

// adder gives a file's text with the chunks that it lacks, how many lines those are, and the diff to report.
type adder func(file *textfile.File, chunks []string) (text string, lines int, diff string)

func (a *addition) check(env *states.Env, verb string, add adder) (states.Plan, error) {
	file, err := readTarget(env, a.Name)
	if err != nil && !isMissing(err) {
		return states.Plan{}, err
	}
	chunks, err := a.chunks(env)
	if err != nil {
		return states.Plan{}, err
	}
	text, lines, diff := add(file, chunks)
	result := states.Changed(value.NewDict("diff", diff), "%s %d lines", verb, lines)
	if lines == 0 {
		result = states.Changed(nil, "File %s is in correct state", file.Path)
	}
	if file.Exists() && lines == 0 {
		return states.Plan{Result: result}, nil
	}
	plan := edit{file: file, text: text}.planWith(fmt.Sprintf("File %s is set to be updated", file.Path), result)
	if file.Exists() {
		return plan, nil
	}
	create := func(w host.Writer) (states.Result, error) {
		// Test mode lets a missing folder pass, since an earlier state may make it.
		folder := filepath.Dir(file.Path)
		if _, err := w.Stat(folder); err != nil && !a.Makedirs {
			return states.Result{}, missingError(file.Path)
		}
		if err := w.MakeDirs(folder, host.Attributes{}); err != nil {
			return states.Result{}, err
		}
		return plan.Apply(w)
	}
	prediction := fmt.Sprintf("File %s is set to be created", file.Path)
	return states.Predict(prediction, value.NewDict("new", file.Path), create), nil
}

func (a *addition) chunks(env *states.Env) ([]string, error) {
	if rendered, err := a.render(env); err != nil || len(rendered) > 0 {
		return rendered, err
	}
	if a.Text == nil {
		return nil, errors.New("No text found to append. Nothing appended")
	}
	return value.Strs(value.OneOrMany(a.Text)), nil
}

func linesLacking(chunks []string, present func(chunk string) bool) (lines []string) {
	for _, chunk := range chunks {
		if !present(chunk) {
			lines = append(lines, textfile.Bodies(chunk)...)
		}
	}
	return lines
}

// hasWords says whether some whole lines of text are the words of chunk, with any or no white space between them.
func hasWords(text, chunk string) bool {
	words := strings.Fields(chunk)
	if len(words) == 0 {
		return true
	}
	// The longest word is likely the rarest, so the others are looked for only around it.
	longest := slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
	place := slices.Index(words, longest)
	for at := 0; ; at++ {
		skipped := strings.Index(text[at:], longest)
		if skipped < 0 {
			return false
		}
		at += skipped
		if endsWithWords(text[:at], words[:place]) && startsWithWords(text[at:], words[place:]) {
			return true
		}
	}
}

// startsWithWords says whether text starts with the words, and their line holds no more.
func startsWithWords(text string, words []string) (ok bool) {
	for _, word := range words {
		text, ok = strings.CutPrefix(strings.TrimLeftFunc(text, unicode.IsSpace), word)
		if !ok {
			return false
		}
	}
	text = strings.TrimLeftFunc(text, isBlank)
	return text == "" || text[0] == '\n'
}

// endsWithWords says whether text ends with the words, and nothing comes before them on their line.
func endsWithWords(text string, words []string) (ok bool) {
	for _, word := range slices.Backward(words) {
		text, ok = strings.CutSuffix(strings.TrimRightFunc(text, unicode.IsSpace), word)
		if !ok {
			return false
		}
	}
	text = strings.TrimRightFunc(text, isBlank)
	return text == "" || strings.HasSuffix(text, "\n")
}

func isBlank(r rune) bool { return r != '\n' && unicode.IsSpace(r) }

// spacedDiff is the diff as file.append reports it: an empty line follows each heading, and no newline ends it.
func spacedDiff(before, after string) string {
	if before == after {
		return ""
	}
	ended := before
	if before != "" && !strings.HasSuffix(before, "\n") {
		ended = after[:len(before)+1]
	}
	lines := textfile.Lines(strings.ReplaceAll(textdiff.Unified(ended, after, "", ""), "\r\n", "\n"))
	for i, line := range lines {
		if i < 2 || strings.HasPrefix(line, "@@") {
			lines[i] += "\n"
		}
	}
	return strings.TrimSuffix(strings.Join(lines, ""), "\n")
}

func (a *linesCall) lines() []string {
	if a.Args.Given {
		return value.Strs(value.OneOrMany(a.Args.Value))
	}
	return value.Strs(a.Lines)
}

func callAppend(env *states.Env, w host.Writer, a *linesCall) (any, error) {
	file, err := readOperand(env, a.Path)
	if err != nil {
		return nil, err
	}
	lines := a.lines()
	err = file.Save(w, textfile.Append(file.Text, lines...))
	return fmt.Sprintf(`Wrote %d lines to "%s"`, len(lines), file.Path), err
}

func callPrepend(env *states.Env, w host.Writer, a *linesCall) (any, error) {
	file, err := readOperand(env, a.Path)
	if err != nil && !isMissing(err) {
		return nil, err
	}
	lines := a.lines()
	err = file.Save(w, textfile.Join(lines...)+file.Text)
	return fmt.Sprintf(`Prepended %d lines to "%s"`, len(lines), file.Path), err
}
