package hosts

import (
	"cmp"
	"slices"
	"strings"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

// line is a line of the hosts file. Its address is "" if it is blank or only a comment.
type line struct {
	text    string
	address string
	aliases []string
	comment string
}

// rewrite brings the text in step with the fields. A line with no alias left goes.
func (l *line) rewrite() {
	if len(l.aliases) == 0 {
		*l = line{}
		return
	}
	text := l.address + "\t\t" + strings.Join(l.aliases, " ")
	if l.comment != "" {
		text += "\t\t# " + l.comment
	}
	l.text = text + cmp.Or(textfile.Ending(l.text), "\n")
}

type table struct {
	file  *textfile.File
	lines []*line
}

func open(env *states.Env) (*table, error) {
	const option = "hosts.file"
	file, err := textfile.Read(env.Host, cmp.Or(env.Opts.Text(option), env.Grains.Text(option), env.Pillar.Text(option), "/etc/hosts"))
	if err != nil {
		return nil, err
	}
	return parse(file), nil
}

func parse(file *textfile.File) *table {
	t := &table{file: file}
	for text := range strings.Lines(file.Text) {
		names, comment, _ := strings.Cut(text, "#")
		l := &line{text: text, comment: strings.TrimSpace(comment)}
		if fields := strings.Fields(names); len(fields) > 0 {
			l.address, l.aliases = fields[0], fields[1:]
		}
		t.lines = append(t.lines, l)
	}
	return t
}

func (t *table) String() string {
	var out strings.Builder
	for _, l := range t.lines {
		out.WriteString(l.text)
	}
	return out.String()
}

func (t *table) save(w host.Writer) error { return t.file.Save(w, t.String()) }

func (t *table) linesOf(address string) (found []*line) {
	for _, l := range t.lines {
		if l.address == address && address != "" {
			found = append(found, l)
		}
	}
	return found
}

func (t *table) aliases(address string) (aliases []string) {
	for _, l := range t.linesOf(address) {
		aliases = append(aliases, l.aliases...)
	}
	return aliases
}

// addresses lists, once each, those that have the alias.
func (t *table) addresses(alias string) (found []string) {
	for _, l := range t.lines {
		if slices.Contains(l.aliases, alias) && !slices.Contains(found, l.address) {
			found = append(found, l.address)
		}
	}
	return found
}

// lacking gives those of the space-separated names that the address does not have.
func (t *table) lacking(address, names string) []string {
	have := t.aliases(address)
	return slices.DeleteFunc(strings.Fields(names), func(name string) bool { return slices.Contains(have, name) })
}

func (t *table) appendLine(address string) *line {
	if n := len(t.lines); n > 0 {
		t.lines[n-1].text = textfile.Ended(t.lines[n-1].text)
	}
	added := &line{address: address}
	t.lines = append(t.lines, added)
	return added
}

func (t *table) add(address, names string) (changed bool) {
	lacking := t.lacking(address, names)
	if len(lacking) == 0 {
		return false
	}
	lines := t.linesOf(address)
	if len(lines) == 0 {
		lines = append(lines, t.appendLine(address))
	}
	last := lines[len(lines)-1]
	last.aliases = append(last.aliases, lacking...)
	last.rewrite()
	return true
}

func (t *table) remove(address, alias string) (changed bool) {
	for _, l := range t.linesOf(address) {
		if slices.Contains(l.aliases, alias) {
			l.aliases, changed = slices.DeleteFunc(l.aliases, func(name string) bool { return name == alias }), true
			l.rewrite()
		}
	}
	return changed
}

// set makes the names the only ones of the address, on one line.
func (t *table) set(address, names, comment string) {
	lines := t.linesOf(address)
	if len(lines) == 0 {
		lines = append(lines, t.appendLine(address))
	}
	for _, extra := range lines[1:] {
		*extra = line{}
	}
	lines[0].aliases, lines[0].comment = strings.Fields(names), cmp.Or(oneLine(comment), lines[0].comment)
	lines[0].rewrite()
}

// annotate sets the comment of the address's last line, which is the one that counts.
func (t *table) annotate(address, comment string) (changed bool) {
	lines := t.linesOf(address)
	if len(lines) == 0 || lines[len(lines)-1].comment == oneLine(comment) {
		return false
	}
	last := lines[len(lines)-1]
	last.comment = oneLine(comment)
	last.rewrite()
	return true
}

func oneLine(text string) string { return strings.TrimSpace(strings.Join(textfile.Bodies(text), " ")) }
