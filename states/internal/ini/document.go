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

// section is a header and the entries below it.
type section struct {
	name    string // "" for what precedes the first header
	header  string
	unread  string // its lines, until document.read makes entries of them, which take several times the memory
	entries []entry
}

func (s *section) is(name string) bool {
	return s.name == name || name != "" && strings.TrimSpace(s.name) == name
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
	start, offset := 0, 0 // of the current section's lines, and of the line
	for line := range strings.Lines(text) {
		if name := headerName(line); name != "" {
			current.unread = text[start:offset]
			current = &section{name: name, header: line}
			d.sections = append(d.sections, current)
			start = offset + len(line)
		}
		offset += len(line)
	}
	current.unread = text[start:]
	return d
}

// read returns a section with its entries filled in.
func (d *document) read(s *section) *section {
	lines := textfile.Lines(s.unread)
	s.unread = ""
	for len(lines) > 0 {
		e := d.entryAt(lines)
		s.entries = append(s.entries, e)
		lines = lines[len(textfile.Lines(e.text)):]
	}
	return s
}

// entryAt reads the entry that the lines start with.
func (d *document) entryAt(lines []string) entry {
	e := entry{text: lines[0]}
	if e.isComment() {
		return e
	}
	e.key, e.value = d.split(e.text)
	if e.key == "" {
		return e
	}
	more := continuation(lines)
	if more == "" {
		return e
	}
	if goesOn(e.value) {
		more += pastGaps(lines[len(textfile.Lines(more)):])
	}
	e.text += more
	isComment := func(line string) bool { return entry{text: line}.isComment() }
	e.value += "\n" + strings.Join(slices.DeleteFunc(textfile.Bodies(more), isComment), "\n")
	return e
}

// goesOn says whether the first line of a value announces more.
func goesOn(start string) bool {
	return start == "" || strings.HasSuffix(start, `\`) || strings.HasSuffix(start, ",")
}

// pastGaps gives the rest of a list that comments or blank lines interrupt. lines start with the last item so far.
func pastGaps(lines []string) string {
	indent := textfile.Indent(lines[0])
	end := 1
	for i := 1; i < len(lines); i++ {
		if next := (entry{text: lines[i]}); next.isBlank() || next.isComment() {
			continue
		}
		if !strings.HasPrefix(lines[i], indent) || headerName(lines[i]) != "" {
			break
		}
		end = i + 1
	}
	return strings.Join(lines[1:end], "")
}

// headerName gives the name of the section that a line starts, or "". A comment may follow it.
func headerName(line string) string {
	inside, opens := strings.CutPrefix(strings.TrimSpace(line), "[")
	if !opens {
		return ""
	}
	name, rest, closes := strings.Cut(inside, "]")
	if closes && (entry{text: rest}).isComment() {
		return name
	}
	if name, closes := strings.CutSuffix(inside, "]"); closes {
		return name
	}
	return ""
}

// continuation gives the lines after the first that carry on its value by being indented further.
func continuation(lines []string) string {
	depth := len(textfile.Indent(lines[0]))
	end := 1
	for ; end < len(lines); end++ {
		next := entry{text: lines[end]}
		isDeeper := len(textfile.Indent(next.text)) > depth
		if !isDeeper || next.isBlank() || next.isComment() || headerName(next.text) != "" {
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
	var parts []string
	add := func(text string) {
		if text == "" {
			return
		}
		if len(parts) > 0 && !strings.HasSuffix(parts[len(parts)-1], "\n") {
			parts = append(parts, "\n")
		}
		parts = append(parts, text)
	}
	for _, s := range d.sections {
		add(s.header)
		add(s.unread)
		for _, e := range s.entries {
			add(e.text)
		}
	}
	return strings.Join(parts, "")
}

func (d *document) named(name string) (found []*section) {
	for _, s := range d.sections {
		if s.is(name) {
			found = append(found, d.read(s))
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
		d.read(s).addOptionsTo(tree.Child(s.name))
	}
	return tree
}
