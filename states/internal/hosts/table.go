package hosts

import (
	"cmp"
	"fmt"
	"net/netip"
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

// table is the hosts file, as it is being edited in memory.
type table struct {
	file  *textfile.File
	lines []*line
}

func pathOf(env *states.Env) string {
	const option = "hosts.file"
	return cmp.Or(env.Opts.Text(option), env.Grains.Text(option), env.Pillar.Text(option), "/etc/hosts")
}

func open(env *states.Env) (*table, error) {
	file, err := textfile.Read(env.Host, pathOf(env))
	if err != nil {
		return nil, err
	}
	return parse(file), nil
}

// sameAddress allows for the many spellings of an IPv6 address.
func sameAddress(a, b string) bool {
	if a == b || !strings.Contains(a, ":") || !strings.Contains(b, ":") {
		return a == b
	}
	first, err := netip.ParseAddr(a)
	second, _ := netip.ParseAddr(b) // what is no address equals none
	return err == nil && first == second
}

func hasAddress(addresses []string, address string) bool {
	return slices.ContainsFunc(addresses, func(other string) bool { return sameAddress(other, address) })
}

// hasName ignores case, as the resolver does.
func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// validate refuses an address or names that would not be read back as they are.
func validate(address, names string) error {
	if len(strings.Fields(address)) != 1 || strings.Contains(address+names, "#") {
		return fmt.Errorf("%q with %q is no line of a hosts file", address, names)
	}
	return nil
}

func parse(file *textfile.File) *table {
	t := &table{file: file}
	for text := range strings.Lines(file.Text) {
		names, comment, _ := strings.Cut(text, "#")
		l := &line{text: text, comment: strings.TrimSpace(comment)}
		if fields := strings.Fields(names); len(fields) > 0 {
			l.address = fields[0]
			l.aliases = fields[1:]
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
		if address != "" && sameAddress(l.address, address) {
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
		if hasName(l.aliases, alias) && !hasAddress(found, l.address) {
			found = append(found, l.address)
		}
	}
	return found
}

// lacking gives those of the space-separated names that the address does not have.
func (t *table) lacking(address, names string) []string {
	have := t.aliases(address)
	return slices.DeleteFunc(strings.Fields(names), func(name string) bool { return hasName(have, name) })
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

func (t *table) remove(address, names string) (changed bool) {
	isUnwanted := func(name string) bool { return hasName(strings.Fields(names), name) }
	for _, l := range t.linesOf(address) {
		if slices.ContainsFunc(l.aliases, isUnwanted) {
			l.aliases = slices.DeleteFunc(l.aliases, isUnwanted)
			l.rewrite()
			changed = true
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
	lines[0].aliases = strings.Fields(names)
	lines[0].comment = cmp.Or(oneLine(comment), lines[0].comment)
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
