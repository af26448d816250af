package filters

import (
	"errors"
	"slices"
	"strings"

	"formula/jinja/pyre"
	"formula/jinja/value"
)

func init() {
	addOn(asText, "wordwrap", "Breaks lines so that none is wider than a given width.", wordwrap)
}

type wrapOptions struct {
	Width          int    `default:"79"`
	BreakLongWords bool   `default:"true"`
	Wrapstring     string `default:"\n"`
	BreakOnHyphens bool   `default:"true"`
}

// Where a line may break: beside white space, and optionally after a hyphen inside a word or around a dash.
const (
	besideSpace = `(?a:(?<=\s)(?=\S)|(?<=\S)(?=\s))`
	afterHyphen = `(?:(?<=[^\W\d]{2}-)|(?<=[^\W\d]-[^\W\d]-))(?=[^\W\d]-?[^\W\d])`
	besideDash  = `(?<=[\w!"'&.,?])(?=--+\w)|(?<=[\w!"'&.,?]--+)(?=\w)`
)

func wordwrap(rt runtime, text string, a *wrapOptions) (any, error) {
	if a.Width <= 0 {
		return nil, errors.New("the width must be above 0")
	}
	pattern := besideSpace
	if a.BreakOnHyphens {
		pattern += "|" + afterHyphen + "|" + besideDash
	}
	breaks, err := pyre.Compile(pattern, 0)
	if err != nil {
		return nil, err
	}
	paragraphs, err := splitLines(rt, text)
	if err != nil {
		return nil, err
	}
	var lines []any
	for _, paragraph := range paragraphs {
		chunks, err := breaks.Split(paragraph, 0)
		if err != nil {
			return nil, err
		}
		lines = append(lines, a.wrap(chunks)...)
	}
	return rt.ApplyFilter("join", value.Tuple(lines), value.Positional(a.Wrapstring))
}

func isBlank(chunk []rune) bool { return strings.TrimSpace(string(chunk)) == "" }

func (w *wrapOptions) wrap(texts []any) (lines []any) {
	chunks := make([][]rune, len(texts))
	for i, text := range texts {
		chunks[i] = []rune(value.Str(text))
	}
	for len(chunks) > 0 {
		if len(lines) > 0 && isBlank(chunks[0][:min(1, len(chunks[0]))]) {
			chunks = chunks[1:]
		}
		var line [][]rune
		line, chunks = w.fill(chunks)
		if len(line) > 0 && isBlank(line[len(line)-1]) {
			line = line[:len(line)-1]
		}
		if len(line) > 0 {
			lines = append(lines, string(slices.Concat(line...)))
		}
	}
	if lines == nil {
		return []any{""}
	}
	return lines
}

// fill takes one line's worth of chunks.
func (w *wrapOptions) fill(chunks [][]rune) (line, rest [][]rune) {
	room := w.Width
	for ; len(chunks) > 0 && len(chunks[0]) <= room; chunks = chunks[1:] {
		line = append(line, chunks[0])
		room -= len(chunks[0])
	}
	switch {
	case len(chunks) == 0 || len(chunks[0]) <= w.Width:
		// The next chunk, if there is one, fits on a line of its own.
	case w.BreakLongWords:
		head := string(chunks[0][:room])
		before := head[:max(strings.LastIndexByte(head, '-'), 0)]
		if w.BreakOnHyphens && strings.Trim(before, "-") != "" {
			room = len([]rune(before)) + 1
		}
		line = append(line, chunks[0][:room])
		chunks[0] = chunks[0][room:]
	case len(line) == 0:
		return chunks[:1], chunks[1:]
	}
	return line, chunks
}
