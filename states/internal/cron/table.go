package cron

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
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

// entry is a job with the comments above it, a variable, or other lines.
// Its text is written back as it is.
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

// table is a crontab. Only the lines below the mark are ever changed.
type table struct {
	original string // as it was read
	before   string // the user's own lines, above the mark
	entries  []entry
}

func parse(text string) *table {
	t := &table{original: text, before: textfile.Ended(text)}
	lines := textfile.Lines(t.before)
	mark := slices.IndexFunc(lines, isMark)
	if mark < 0 {
		return t
	}
	t.before = strings.Join(lines[:mark], "")
	var pending []string // comments, which may turn out to be those of a job
	keepApart := func() {
		if len(pending) > 0 {
			t.entries = append(t.entries, entry{text: strings.Join(pending, ""), kind: unknown})
		}
		pending = nil
	}
	for _, line := range lines[mark+1:] {
		identified := slices.ContainsFunc(pending, hasIdentifier)
		isBlank := strings.TrimSpace(line) == ""
		switch {
		case hasIdentifier(line) && identified: // the first has lost its job
			keepApart()
			pending = append(pending, line)
		case isMark(line) || isCommentedJob(line) || isBlank && !identified:
			pending = append(pending, line)
			keepApart()
		case isBlank || isComment(line):
			pending = append(pending, line)
		default:
			if !parseEntry([]string{line}).isJob() {
				keepApart()
			}
			t.entries = append(t.entries, parseEntry(append(pending, line)))
			pending = nil
		}
	}
	keepApart()
	return t
}

func isMark(line string) bool { return strings.TrimSpace(line) == managedMark }

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") && !strings.HasPrefix(line, disabledMark)
}

func hasIdentifier(line string) bool {
	return isComment(line) && strings.Contains(line, identifierMark)
}

var scheduleAfterHash = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*#\s*(@(reboot|[a-z]+ly|midnight)|([-*/,\d]+\s+){3}[-*/,\w]+\s+[-*/,\w]+)\s+\S`)
})

// isCommentedJob recognises a job that someone switched off by hand. It is no comment on the job below it.
func isCommentedJob(line string) bool {
	return !hasIdentifier(line) && scheduleAfterHash().MatchString(line)
}

func (e entry) isJob() bool { return e.kind == timed || e.kind == special }

func parseEntry(lines []string) entry {
	e := entry{text: strings.Join(lines, ""), kind: unknown}
	line := strings.TrimLeft(textfile.Body(lines[len(lines)-1]), " \t")
	line, disabled := strings.CutPrefix(line, disabledMark)
	name, setting, assigns := strings.Cut(line, "=")
	fields := 5
	switch {
	case strings.HasPrefix(line, "#"):
		return e
	case strings.HasPrefix(line, "@"):
		fields = 1
	case assigns && len(strings.Fields(name)) == 1 && !disabled:
		e.kind = variable
		e.name = strings.TrimSpace(name)
		e.value = setting
		return e
	}
	for range fields {
		line = strings.TrimLeftFunc(line, unicode.IsSpace)
		end := strings.IndexFunc(line, unicode.IsSpace)
		if end < 0 {
			return e
		}
		e.schedule = append(e.schedule, line[:end])
		line = line[end:]
	}
	e.kind = kindOf(e.schedule)
	e.command = strings.TrimSpace(line)
	e.disabled = disabled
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
		if isComment(line) {
			comment, identifier, _ := strings.Cut(strings.TrimLeft(textfile.Body(line), "# \t"), identifierMark)
			comments = append(comments, strings.TrimSpace(comment))
			e.identifier = cmp.Or(strings.TrimSpace(identifier), e.identifier)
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
		for line := range strings.SplitSeq(*e.comment, "\n") {
			// A line that looks like a job gets a second mark, so that it is read back as part of the comment.
			if isCommentedJob("#" + line) {
				line = "# " + line
			}
			text += "\n# " + line
		}
		text = strings.TrimPrefix(text, "\n#")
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

// remove says whether any entry was chosen.
func (t *table) remove(chosen func(entry) bool) bool {
	count := len(t.entries)
	t.entries = slices.DeleteFunc(t.entries, chosen)
	return len(t.entries) < count
}
