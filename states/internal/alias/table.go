package alias

import (
	"slices"
	"strings"

	"formula/states/internal/shared/textfile"
)

// entry is an alias, which goes on over the lines that begin with a blank.
type entry struct {
	name    string
	target  string
	comment string // after the target on its first line, with the blanks before it
	lines   []int
}

// table is an aliases file.
type table struct {
	lines   []string
	entries []*entry
}

func parse(text string) *table {
	t := &table{lines: textfile.Lines(text)}
	var current *entry
	for number, line := range t.lines {
		body := textfile.Body(line)
		trimmed := strings.TrimSpace(body)
		if trimmed == "" || trimmed[0] == '#' { // Postfix passes over these, even inside an alias
			continue
		}
		content, comment := cutUnquoted(body, " #", "\t#")
		if textfile.Indent(body) == "" || current == nil {
			name, target := cutUnquoted(content, ":")
			current = &entry{name: strings.Trim(name, " \t\""), comment: blanksAfter(content) + comment}
			content = strings.TrimPrefix(target, ":")
			t.entries = append(t.entries, current)
		}
		current.target = strings.TrimSpace(current.target + " " + strings.TrimSpace(content))
		current.lines = append(current.lines, number)
	}
	return t
}

func blanksAfter(text string) string { return text[len(strings.TrimRight(text, " \t")):] }

// cutUnquoted splits text before the first of some marks that is outside double quotes.
func cutUnquoted(text string, marks ...string) (before, from string) {
	quoted := false
	for at := range len(text) {
		quoted = quoted != (text[at] == '"')
		if !quoted && slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(text[at:], mark) }) {
			return text[:at], text[at:]
		}
	}
	return text, ""
}

// find returns every entry of a name. Mail servers ignore its case.
func (t *table) find(name string) (found []*entry) {
	for _, e := range t.entries {
		if strings.EqualFold(e.name, strings.Trim(name, `"`)) {
			found = append(found, e)
		}
	}
	return found
}

// target is that of the first entry, which is the one that Postfix and Exim use.
func (t *table) target(name string) string {
	if found := t.find(name); len(found) > 0 {
		return found[0].target
	}
	return ""
}

func (t *table) has(name, target string) bool {
	found := t.find(name)
	wanted := parse("name: " + target).target("name")
	return len(found) > 0 && !slices.ContainsFunc(found, func(e *entry) bool { return e.target != wanted })
}

// with returns the text with one entry for the name or, if target is "", with none.
func (t *table) with(name, target string) string {
	lines := slices.Clone(t.lines)
	found := t.find(name)
	for _, e := range found {
		for _, number := range e.lines {
			lines[number] = ""
		}
	}
	if strings.ContainsAny(name, " \t:#") && !strings.HasPrefix(name, `"`) {
		name = `"` + name + `"`
	}
	switch {
	case target == "":
		return strings.Join(lines, "")
	case len(found) == 0:
		return textfile.Append(strings.Join(lines, ""), name+": "+target)
	}
	lines[found[0].lines[0]] = name + ": " + target + strings.TrimRight(found[0].comment, " \t") + "\n"
	return strings.Join(lines, "")
}
