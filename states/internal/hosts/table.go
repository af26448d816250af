package hosts

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

// line is a line of the hosts file. Its address is "" if it is blank or only a comment.
type line struct {
	text    string
	address string
	names   string // with white space between them
	comment string
}

func parseLine(text string) line {
	fields, comment, _ := strings.Cut(text, "#")
	fields = strings.TrimSpace(fields)
	l := line{text: text, address: fields, comment: strings.TrimSpace(comment)}
	if end := strings.IndexFunc(fields, unicode.IsSpace); end >= 0 {
		l.address = fields[:end]
		l.names = fields[end:]
	}
	return l
}

func (l line) isOf(address string) bool { return address != "" && sameAddress(l.address, address) }

// with gives the line's text with those aliases and that comment. A line with no alias left goes.
func (l line) with(aliases []string, comment string) string {
	if len(aliases) == 0 {
		return ""
	}
	text := l.address + "\t\t" + strings.Join(aliases, " ")
	if comment != "" {
		text += "\t\t# " + comment
	}
	return text + cmp.Or(textfile.Ending(l.text), "\n")
}

// table is the hosts file, as it is being edited in memory.
// It is kept as text, since a list of blocked hosts can have a million lines.
type table struct {
	file *textfile.File
	text string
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
	return &table{file: file, text: file.Text}, nil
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

// hasName says whether a name is among those with white space between them. It ignores case, as the resolver does.
func hasName(names, name string) bool {
	for other := range strings.FieldsSeq(names) {
		if strings.EqualFold(other, name) {
			return true
		}
	}
	return false
}

// validate refuses an address or names that would not be read back as they are.
func validate(address, names string) error {
	if len(strings.Fields(address)) != 1 || strings.Contains(address+names, "#") {
		return fmt.Errorf("%q with %q is no line of a hosts file", address, names)
	}
	return nil
}

func (t *table) save(w host.Writer) error { return t.file.Save(w, t.text) }

// lines visits every line, with the offset at which it starts.
func (t *table) lines(yield func(int, line) bool) {
	offset := 0
	for text := range strings.Lines(t.text) {
		if !yield(offset, parseLine(text)) {
			return
		}
		offset += len(text)
	}
}

// last finds the address's last line, which is the one that counts. With none, it gives an empty one at the end.
func (t *table) last(address string) (offset int, last line) {
	offset = len(t.text)
	last = line{address: address}
	for start, l := range t.lines {
		if l.isOf(address) {
			offset = start
			last = l
		}
	}
	return offset, last
}

func (t *table) has(address string) bool {
	_, last := t.last(address)
	return last.text != ""
}

// put writes text in the place of the line at that offset.
func (t *table) put(offset int, old line, text string) {
	t.text = textfile.Ended(t.text[:offset]) + text + t.text[offset+len(old.text):]
}

// rewrite replaces each line of the address by what change makes of it, and says whether any differs.
func (t *table) rewrite(address string, change func(l line) string) (changed bool) {
	before := t.text
	t.text = textfile.Rewrite(t.text, func(text string) string {
		if l := parseLine(text); l.isOf(address) {
			return change(l)
		}
		return text
	})
	return t.text != before
}

func (t *table) aliases(address string) (aliases []string) {
	for _, l := range t.lines {
		if l.isOf(address) {
			aliases = slices.AppendSeq(aliases, strings.FieldsSeq(l.names))
		}
	}
	return aliases
}

// addresses lists, once each, those that have any of the space-separated names.
func (t *table) addresses(names string) (found []string) {
	wanted := strings.Fields(names)
	for _, l := range t.lines {
		isOnLine := func(name string) bool { return hasName(l.names, name) }
		if slices.ContainsFunc(wanted, isOnLine) && !hasAddress(found, l.address) {
			found = append(found, l.address)
		}
	}
	return found
}

// lacking gives those of the space-separated names that the address does not have.
func (t *table) lacking(address, names string) []string {
	lacking := strings.Fields(names)
	for _, l := range t.lines {
		if l.isOf(address) {
			lacking = slices.DeleteFunc(lacking, func(name string) bool { return hasName(l.names, name) })
		}
	}
	return lacking
}

func (t *table) add(address, names string) (changed bool) {
	lacking := t.lacking(address, names)
	if len(lacking) == 0 {
		return false
	}
	offset, last := t.last(address)
	t.put(offset, last, last.with(append(strings.Fields(last.names), lacking...), last.comment))
	return true
}

func (t *table) remove(address, names string) (changed bool) {
	isUnwanted := func(name string) bool { return hasName(names, name) }
	var aliases []string // one list serves every line
	return t.rewrite(address, func(l line) string {
		aliases = slices.AppendSeq(aliases[:0], strings.FieldsSeq(l.names))
		if !slices.ContainsFunc(aliases, isUnwanted) {
			return l.text
		}
		return l.with(slices.DeleteFunc(aliases, isUnwanted), l.comment)
	})
}

// set makes the names the only ones of the address, on its first line.
func (t *table) set(address, names, comment string) {
	aliases := strings.Fields(names)
	comment = oneLine(comment)
	if offset, last := t.last(address); last.text == "" {
		t.put(offset, last, last.with(aliases, comment))
		return
	}
	t.rewrite(address, func(l line) string {
		text := l.with(aliases, cmp.Or(comment, l.comment))
		aliases = nil // so the later lines go
		return text
	})
}

// annotate sets the comment of the address's last line.
func (t *table) annotate(address, comment string) (changed bool) {
	offset, last := t.last(address)
	if last.text == "" || last.comment == oneLine(comment) {
		return false
	}
	t.put(offset, last, last.with(strings.Fields(last.names), oneLine(comment)))
	return true
}

func oneLine(text string) string { return strings.TrimSpace(strings.Join(textfile.Bodies(text), " ")) }
