package cron

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"formula/states/internal/shared/textfile"
)

const (
	managedMark    = "# Lines below here are managed by Salt, do not edit"
	identifierMark = "SALT_CRON_IDENTIFIER:"
	disabledMark   = "#DISABLED#"
)

// kind orders the managed lines: a new one goes after the last that is of its kind or an earlier one.
type kind int

const (
	variable kind = iota
	timed
	special
	unknown
)

// entry is a managed line with the comments above it. Its text is written back as it is.
type entry struct {
	text string
	kind kind

	name, value string // of a variable

	schedule   []string // five fields, or one such as @daily
	command    string
	comment    *string
	identifier string
	disabled   bool
}

type table struct {
	before  string // the user's own lines, above the mark
	entries []entry
}

func parse(text string) *table {
	t := &table{}
	lines := textfile.Lines(textfile.Ended(text))
	mark := slices.IndexFunc(lines, func(line string) bool { return textfile.Body(line) == managedMark })
	if mark < 0 {
		return &table{before: strings.Join(lines, "")}
	}
	t.before, lines = strings.Join(lines[:mark], ""), lines[mark+1:]
	start := 0
	for i, line := range lines {
		if isComment := strings.HasPrefix(line, "#") && !strings.HasPrefix(line, disabledMark); i == len(lines)-1 || !isComment && strings.TrimSpace(line) != "" {
			t.entries, start = append(t.entries, parseEntry(lines[start:i+1])), i+1
		}
	}
	return t
}

func parseEntry(lines []string) entry {
	e := entry{text: strings.Join(lines, ""), kind: unknown}
	line, disabled := strings.CutPrefix(textfile.Body(lines[len(lines)-1]), disabledMark)
	name, setting, assigns := strings.Cut(line, "=")
	fields := 5
	switch {
	case strings.HasPrefix(line, "#"):
		return e
	case strings.HasPrefix(line, "@"):
		fields = 1
	case assigns && len(strings.Fields(name)) == 1 && !disabled:
		e.kind, e.name, e.value = variable, strings.TrimSpace(name), setting
		return e
	}
	for range fields {
		line = strings.TrimLeftFunc(line, unicode.IsSpace)
		end := strings.IndexFunc(line, unicode.IsSpace)
		if end < 0 {
			return e
		}
		e.schedule, line = append(e.schedule, line[:end]), line[end:]
	}
	e.kind, e.command, e.disabled = kindOf(e.schedule), strings.TrimSpace(line), disabled
	e.readComments(lines[:len(lines)-1])
	return e
}

func kindOf(schedule []string) kind {
	if len(schedule) == 1 {
		return special
	}
	return timed
}

func (e *entry) readComments(lines []string) {
	var comments []string
	for _, line := range lines {
		if strings.HasPrefix(line, "#") {
			comment, identifier, _ := strings.Cut(strings.TrimLeft(textfile.Body(line), "# "), identifierMark)
			comments, e.identifier = append(comments, strings.TrimSpace(comment)), cmp.Or(identifier, e.identifier)
		}
	}
	if len(comments) > 0 {
		e.comment = new(strings.Join(comments, "\n"))
	}
}

// rendered is the job with its text, as a later read will see it.
func (e entry) rendered() entry {
	text := ""
	if e.comment != nil && *e.comment != "" {
		text = " " + strings.ReplaceAll(*e.comment, "\n", "\n# ")
	}
	if e.identifier != "" {
		text += " " + identifierMark + e.identifier
	}
	if text != "" {
		text = "#" + text + "\n"
	}
	if e.disabled {
		text += disabledMark
	}
	return parseEntry(textfile.Lines(text + strings.Join(e.schedule, " ") + " " + e.command + "\n"))
}

func (t *table) String() string {
	var out strings.Builder
	out.WriteString(t.before + managedMark + "\n")
	for _, e := range t.entries {
		out.WriteString(e.text)
	}
	return out.String()
}

func (t *table) add(e entry) {
	at := len(t.entries)
	for at > 0 && t.entries[at-1].kind > e.kind {
		at--
	}
	t.entries = slices.Insert(t.entries, at, e)
}

// removeFirst says whether any entry was chosen.
func (t *table) removeFirst(chosen func(entry) bool) bool {
	at := slices.IndexFunc(t.entries, chosen)
	if at >= 0 {
		t.entries = slices.Delete(t.entries, at, at+1)
	}
	return at >= 0
}
