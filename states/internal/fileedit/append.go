package fileedit

import (
	"errors"
	"fmt"
	"os"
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

type addition struct {
	Name     string `arg:",required"`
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
	states.Register(states.Spec[appendState]{Name: "file.append", Doc: "Adds to the end of a file the text that it lacks.", Check: checkAppend})
	states.Register(states.Spec[prependState]{Name: "file.prepend", Doc: "Adds to the start of a file the text that it lacks.", Check: checkPrepend})
	states.RegisterFunction("file.append", "Adds lines to the end of a file.", callAppend)
	states.RegisterFunction("file.prepend", "Adds lines to the start of a file.", callPrepend)
}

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
		if have := textfile.Bodies(file.Text); a.Header && slices.Equal(have[:min(len(have), len(lines))], lines) {
			lines = nil
		}
		change := edit{file: file, text: textfile.Join(lines...) + file.Text}
		return change.text, len(lines), change.diff()
	})
}

type adder func(file *textfile.File, chunks []string) (text string, lines int, diff string)

func (a *addition) check(env *states.Env, verb string, add adder) (states.Plan, error) {
	file, err := readTarget(env, a.Name)
	if err != nil && !isMissing(err) {
		return states.Plan{}, err
	}
	folder := filepath.Dir(file.Path)
	if _, folderErr := os.Stat(folder); folderErr != nil && !a.Makedirs && !env.Test {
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
	return states.Predict(fmt.Sprintf("File %s is set to be created", file.Path), value.NewDict("new", file.Path),
		func(w host.Writer) (states.Result, error) {
			if err := w.MakeDirs(folder, host.Attributes{}); err != nil {
				return states.Result{}, err
			}
			return plan.Apply(w)
		}), nil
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
	start := 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" && startsWithWords(text[start:], words) {
			return true
		}
		start += len(line)
	}
	return len(words) == 0
}

func startsWithWords(text string, words []string) (ok bool) {
	for _, word := range words {
		if text, ok = strings.CutPrefix(strings.TrimLeftFunc(text, unicode.IsSpace), word); !ok {
			return false
		}
	}
	rest, _, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(rest) == ""
}

// spacedDiff is the diff as file.append reports it: an empty line follows each heading, and no newline ends it.
func spacedDiff(before, after string) string {
	plain := func(text string) string { return textfile.Join(textfile.Bodies(text)...) }
	lines := textfile.Lines(textdiff.Unified(plain(before), plain(after), "", ""))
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

func callAppend(env *states.Env, a *linesCall) (any, error) {
	file, err := readOperand(env, a.Path)
	if err != nil {
		return nil, err
	}
	lines := a.lines()
	return fmt.Sprintf(`Wrote %d lines to "%s"`, len(lines), file.Path), edit{file: file, text: textfile.Append(file.Text, lines...)}.commit(env)
}

func callPrepend(env *states.Env, a *linesCall) (any, error) {
	file, err := readOperand(env, a.Path)
	if err != nil && !isMissing(err) {
		return nil, err
	}
	lines := a.lines()
	return fmt.Sprintf(`Prepended %d lines to "%s"`, len(lines), file.Path), edit{file: file, text: textfile.Join(lines...) + file.Text}.commit(env)
}
