package ini

import (
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states/internal/shared/textfile"
)

// entry is an option with its continuation lines, or one line of any other kind.
type entry struct {
	text       string
	key, value string // key is "" unless it is an option
}

func (e entry) isBlank() bool { return strings.TrimSpace(e.text) == "" }

func (e entry) isComment() bool {
	text := strings.TrimSpace(e.text)
	return strings.HasPrefix(text, "#") || strings.HasPrefix(text, ";")
}

type section struct {
	name    string // "" for what precedes the first header
	header  string
	entries []entry
}

// document is an INI file. A section or key may repeat, and the last value counts.
type document struct {
	sections  []*section
	separator string // without spaces; "" where white space is the separator
	noSpaces  bool
}

func parse(text, separator string) *document {
	current := &section{}
	d := &document{sections: []*section{current}, separator: strings.TrimSpace(separator)}
	lines := textfile.Lines(text)
	for i := 0; i < len(lines); i++ {
		line := entry{text: lines[i]}
		if name := headerName(line.text); name != "" {
			current = &section{name: name, header: line.text}
			d.sections = append(d.sections, current)
			continue
		}
		if !line.isComment() {
			line.key, line.value = d.split(line.text)
		}
		if more := continuation(lines[i:]); line.key != "" && more != "" {
			line.text += more
			line.value += "\n" + strings.Join(textfile.Bodies(more), "\n")
			i += len(textfile.Lines(more))
		}
		current.entries = append(current.entries, line)
	}
	return d
}

func headerName(line string) string {
	if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") && strings.HasSuffix(line, "]") {
		return line[1 : len(line)-1]
	}
	return ""
}

// continuation gives the lines after the first that carry on its value by being indented further.
func continuation(lines []string) string {
	depth, end := len(textfile.Indent(lines[0])), 1
	for ; end < len(lines); end++ {
		next := entry{text: lines[end]}
		if len(textfile.Indent(next.text)) <= depth || next.isBlank() || next.isComment() || headerName(next.text) != "" {
			break
		}
	}
	return strings.Join(lines[1:end], "")
}

func (d *document) split(line string) (key, text string) {
	line = strings.TrimLeft(textfile.Body(line), " \t")
	at := strings.Index(line, d.separator)
	if d.separator == "" {
		at = strings.IndexAny(line, " \t")
	}
	if at <= 0 {
		return "", ""
	}
	return strings.TrimSpace(line[:at]), strings.TrimSpace(line[at+len(d.separator):])
}

func (d *document) format(key, text string) string {
	switch {
	case d.separator == "":
		return key + " " + text
	case d.noSpaces:
		return key + d.separator + text
	}
	return key + " " + d.separator + " " + text
}

func (d *document) String() string {
	var out strings.Builder
	open := false
	write := func(text string) {
		if text == "" {
			return
		}
		if open {
			out.WriteByte('\n')
		}
		out.WriteString(text)
		open = !strings.HasSuffix(text, "\n")
	}
	for _, s := range d.sections {
		write(s.header)
		for _, e := range s.entries {
			write(e.text)
		}
	}
	return out.String()
}

func (d *document) named(name string) (found []*section) {
	for _, s := range d.sections {
		if s.name == name {
			found = append(found, s)
		}
	}
	return found
}

func (d *document) has(name string) bool { return len(d.named(name)) > 0 }

func (d *document) options(name string) *value.Dict {
	options := value.NewDict()
	for _, s := range d.named(name) {
		s.addOptionsTo(options)
	}
	return options
}

func (s *section) addOptionsTo(options *value.Dict) {
	for _, e := range s.entries {
		if e.key != "" {
			options.Set(e.key, e.value)
		}
	}
}

// tree is the top-level options, and a dict for each section.
func (d *document) tree() *value.Dict {
	tree := d.options("")
	for _, s := range d.sections[1:] {
		if tree.Child(s.name) == nil {
			tree.Set(s.name, value.NewDict())
		}
		s.addOptionsTo(tree.Child(s.name))
	}
	return tree
}

// set gives an option of an existing section a value, and returns the one it had, or nil.
func (d *document) set(name, key, text string) (before any, changed bool) {
	sections := d.named(name)
	for _, s := range slices.Backward(sections) {
		for i, e := range slices.Backward(s.entries) {
			if e.key != key {
				continue
			}
			if changed = strings.TrimSpace(e.value) != strings.TrimSpace(text); changed {
				s.entries[i] = entry{text: textfile.Indent(e.text) + d.format(key, text) + textfile.Ending(e.text), key: key, value: text}
			}
			return e.value, changed
		}
	}
	d.add(sections[len(sections)-1], key, text)
	return nil, true
}

// add puts a new option in the place of its commented-out form, or else last in its section.
func (d *document) add(s *section, key, text string) {
	at, replaced := d.contentEnd(s), 0
	if i := slices.IndexFunc(s.entries, func(e entry) bool {
		commented, _ := d.split(strings.TrimLeft(e.text, "#"))
		return e.isComment() && commented == key
	}); i >= 0 && !s.wouldSwallow(i) {
		at, replaced = i, 1
	}
	added := []entry{{text: s.indentAt(at) + d.format(key, text) + "\n", key: key, value: text}}
	if len(s.entries) == 0 && s.name == "" && len(d.sections) > 1 {
		added = append(added, entry{text: "\n"})
	}
	s.entries = slices.Replace(s.entries, at, at+replaced, added...)
}

// indentAt is that of the option before, so that a new line does not read as its continuation; or else of the one after.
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
		s.entries = slices.DeleteFunc(s.entries, func(e entry) bool {
			doomed := e.key == key && key != ""
			if doomed {
				before = e.value
			}
			return doomed
		})
	}
	return before
}

func (d *document) addSection(name string) {
	last := d.sections[len(d.sections)-1]
	if n := len(last.entries); n > 0 && !last.entries[n-1].isBlank() || n == 0 && last.header != "" {
		last.entries = append(last.entries, entry{text: "\n"})
	}
	d.sections = append(d.sections, &section{name: name, header: "[" + name + "]\n"})
}

func (d *document) removeSection(name string) {
	for i := len(d.sections) - 1; i > 0; i-- {
		s, previous := d.sections[i], d.sections[i-1]
		if s.name != name {
			continue
		}
		previous.entries = append(previous.entries, s.entries[d.preface(s):]...)
		if d.sections = slices.Delete(d.sections, i, i+1); i == len(d.sections) {
			previous.entries = previous.entries[:d.contentEnd(previous)]
		}
	}
}
