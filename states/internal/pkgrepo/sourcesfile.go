package pkgrepo

import (
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
)

// entry is a source, and the lines of its file that give it: one line, or a stanza that may give others too.
type entry struct {
	sourceLine
	file       *listFile
	start, end int
}

// holdsStanzas says which of apt's two formats a file is in. apt goes by the name alone.
func holdsStanzas(path string) bool { return filepath.Ext(path) == ".sources" }

// entriesOf reads a file of apt's sources. An edit of the file outdates the entries.
func entriesOf(file *listFile) []entry {
	var entries []entry
	if !holdsStanzas(file.path) {
		for i := range file.lines {
			if line, ok := parseSourceLine(file.text(i)); ok {
				entries = append(entries, entry{line, file, i, i + 1})
			}
		}
		return entries
	}
	start := 0
	for end := range len(file.lines) + 1 {
		if end < len(file.lines) && file.text(end) != "" { // to apt, a line of spaces does not end a stanza
			continue
		}
		for _, line := range stanza(file.texts(start, end)).entries() {
			entries = append(entries, entry{line, file, start, end})
		}
		start = end + 1
	}
	return entries
}

func (e entry) inStanza() bool { return holdsStanzas(e.file.path) }

func (e entry) describe() *value.Dict {
	if e.inStanza() {
		return e.dict(e.file.path, e.String())
	}
	return e.dict(e.file.path, e.file.text(e.start))
}

// replace puts lines, or nothing, in the entry's place. The other entries of its stanza keep their meaning.
func (e entry) replace(lines ...sourceLine) {
	var texts []string
	if !e.inStanza() {
		for _, line := range lines {
			texts = append(texts, line.String())
		}
		e.file.splice(e.start, e.end, texts...)
		return
	}
	alone, stanzas := stanza(e.file.texts(e.start, e.end)).isolate(e.sourceLine)
	for _, line := range lines {
		stanzas = append(stanzas, alone.saying(line))
		alone = alone.withoutComments()
	}
	if comments := alone.comments(); len(comments) > 0 {
		stanzas = append(stanzas, comments)
	}
	for i, s := range stanzas {
		if i > 0 {
			texts = append(texts, "")
		}
		texts = append(texts, s...)
	}
	end := e.end
	if texts == nil && end < len(e.file.lines) {
		end++ // the empty line that followed it
	}
	e.file.splice(e.start, end, texts...)
}

// becomeWholeFile puts a line in the entry's place, and removes all else from its file.
func (e entry) becomeWholeFile(line sourceLine) {
	texts := []string{line.String()}
	if e.inStanza() {
		texts = stanza(e.file.texts(e.start, e.end)).saying(line)
	}
	e.file.splice(0, len(e.file.lines), texts...)
}

// withdraw takes a line's components out of the entry, and removes the entry if that leaves none.
func (e entry) withdraw(line sourceLine) {
	rest := e.sourceLine
	rest.comps = e.componentsBeyond(line)
	if len(rest.comps) == 0 || len(line.comps) == 0 {
		e.replace()
	} else {
		e.replace(rest)
	}
}

// addEntry appends a source to a file, in the file's format.
func addEntry(file *listFile, line sourceLine) {
	if !holdsStanzas(file.path) {
		file.add(line.String())
		return
	}
	if last := len(file.lines) - 1; last >= 0 && file.text(last) != "" {
		file.add("")
	}
	if line.comment != "" {
		file.add("# " + strings.TrimSpace(line.comment))
	}
	file.add(stanza{}.saying(line)...)
}

// editEach edits the entries that fit, one at a time, until none does. The edit must make an entry stop fitting.
func editEach(files []*listFile, fits func(entry) bool, edit func(entry)) {
	for _, file := range files {
		for {
			entries := entriesOf(file)
			i := slices.IndexFunc(entries, fits)
			if i < 0 {
				break
			}
			edit(entries[i])
		}
	}
}
