package ini

import (
	"fmt"
	"slices"
	"strings"

	"formula/states/internal/shared/textfile"
)

// option makes the entry of a key. The later lines of its value are indented further, or they would not belong to it.
func (d *document) option(indent, key, text, ending string) entry {
	lines := strings.Split(d.format(key, text), "\n")
	for i := 1; i < len(lines); i++ {
		if lines[i] != "" && len(textfile.Indent(lines[i])) <= len(indent) {
			lines[i] = indent + "    " + lines[i]
		}
	}
	return entry{text: indent + strings.Join(lines, "\n") + ending, key: key, value: text}
}

// sameValue ignores the blanks around each line.
func sameValue(a, b string) bool {
	same := func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
	return slices.EqualFunc(textfile.Bodies(strings.TrimSpace(a)), textfile.Bodies(strings.TrimSpace(b)), same)
}

// untangle makes entries of the options that only look like part of a value, for being indented further than the
// option above. Else an edit of that one would delete them, and an edit of one of them would add it again.
// It does so where one of them has the key, or with asFirst, where the option above them has.
func (d *document) untangle(s *section, key string, asFirst bool) {
	hasKey := func(line string) bool {
		found, _ := d.split(line)
		return found == key
	}
	for i := 0; i < len(s.entries); i++ {
		e := s.entries[i]
		if !strings.Contains(e.value, "\n") {
			continue
		}
		lines := textfile.Lines(e.text)
		_, start := d.split(lines[0])
		isMeant := e.key == key && asFirst || e.key != key && slices.ContainsFunc(lines[1:], hasKey)
		if goesOn(start) || !isMeant {
			continue
		}
		end := 1 + slices.IndexFunc(lines[1:], func(line string) bool {
			found, _ := d.split(line)
			return found != ""
		})
		if end == 0 {
			continue
		}
		parts := []entry{d.entryAt(lines[:end])}
		for end < len(lines) {
			parts = append(parts, d.entryAt(lines[end:]))
			end += len(textfile.Lines(parts[len(parts)-1].text))
		}
		s.entries = slices.Replace(s.entries, i, i+1, parts...)
	}
}

// set gives an option of an existing section a value, and returns the one it had, or nil.
func (d *document) set(name, key, text string) (before any, changed bool) {
	sections := d.named(name)
	for _, s := range slices.Backward(sections) {
		d.untangle(s, key, !strings.Contains(strings.TrimSpace(text), "\n"))
		for i, e := range slices.Backward(s.entries) {
			if e.key != key {
				continue
			}
			changed = !sameValue(e.value, text)
			if changed {
				s.entries[i] = d.option(textfile.Indent(e.text), key, text, textfile.Ending(e.text))
			}
			return e.value, changed
		}
	}
	d.add(sections[len(sections)-1], key, text)
	return nil, true
}

// add puts a new option in the place of its commented-out form, or else last in its section.
func (d *document) add(s *section, key, text string) {
	at := d.contentEnd(s)
	replaced := 0
	i := slices.IndexFunc(s.entries, func(e entry) bool {
		commented, _ := d.split(strings.TrimLeft(e.text, "#"))
		return e.isComment() && commented == key
	})
	if i >= 0 && !s.wouldSwallow(i) {
		at = i
		replaced = 1
	}
	added := []entry{d.option(s.indentAt(at), key, text, "\n")}
	if len(s.entries) == 0 && s.name == "" && len(d.sections) > 1 {
		added = append(added, entry{text: "\n"})
	}
	s.entries = slices.Replace(s.entries, at, at+replaced, added...)
}

// indentAt is that of the option before, so that a new line does not read as its continuation.
// With none before, it is that of the one after.
func (s *section) indentAt(at int) string {
	for _, e := range slices.Backward(s.entries[:at]) {
		if e.key != "" {
			return textfile.Indent(e.text)
		}
	}
	if at+1 < len(s.entries) && s.entries[at+1].key != "" {
		return textfile.Indent(s.entries[at+1].text)
	}
	return ""
}

// wouldSwallow says whether the next line would read as the continuation of an option put in this entry's place.
func (s *section) wouldSwallow(at int) bool {
	return at+1 < len(s.entries) && continuation([]string{s.indentAt(at) + "x", s.entries[at+1].text}) != ""
}

// preface is where the comments start that introduce the next section: those between a blank line and its header.
func (d *document) preface(s *section) int {
	start := len(s.entries)
	for start > 0 && s.entries[start-1].isComment() {
		start--
	}
	if s == d.sections[len(d.sections)-1] || start == 0 || !s.entries[start-1].isBlank() {
		return len(s.entries)
	}
	return start
}

func (d *document) contentEnd(s *section) int {
	end := d.preface(s)
	for end > 0 && s.entries[end-1].isBlank() {
		end--
	}
	return end
}

// remove drops every line of an option, and returns the value it had, or nil.
func (d *document) remove(name, key string) (before any) {
	for _, s := range d.named(name) {
		d.untangle(s, key, true)
		s.entries = slices.DeleteFunc(s.entries, func(e entry) bool {
			isBare := e.key == "" && strings.TrimSpace(e.text) == key // such as skip-name-resolve
			doomed := key != "" && (e.key == key || isBare)
			if doomed {
				before = e.value
			}
			return doomed
		})
	}
	return before
}

func (d *document) addSection(name string) error {
	if headerName("["+name+"]") != name || strings.ContainsAny(name, "\r\n") {
		return fmt.Errorf("the section name %q could not be read back from an INI file", name)
	}
	last := d.read(d.sections[len(d.sections)-1])
	if n := len(last.entries); n > 0 && !last.entries[n-1].isBlank() || n == 0 && last.header != "" {
		last.entries = append(last.entries, entry{text: "\n"})
	}
	d.sections = append(d.sections, &section{name: name, header: "[" + name + "]\n"})
	return nil
}

func (d *document) removeSection(name string) {
	for i := len(d.sections) - 1; i > 0; i-- {
		if !d.sections[i].is(name) {
			continue
		}
		s := d.read(d.sections[i])
		previous := d.read(d.sections[i-1])
		previous.entries = append(previous.entries, s.entries[d.preface(s):]...)
		d.sections = slices.Delete(d.sections, i, i+1)
		if i == len(d.sections) {
			previous.entries = previous.entries[:d.contentEnd(previous)]
		}
	}
}
