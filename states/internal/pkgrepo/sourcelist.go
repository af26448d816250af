package pkgrepo

import (
	"cmp"
	"slices"
	"strings"
)

// sourceList is all of apt's files of sources, edited in memory.
type sourceList struct {
	files []*listFile
	// declared are the lines that earlier states of the run asked for. A later state does not take them for its own,
	// so two states that differ only in architecture, or that share a component, each keep their line.
	declared []sourceLine
}

// request is what a state asks of the list.
type request struct {
	line      sourceLine
	file      string // "" to leave an entry where it is, and to put a new one in the main file
	cleanFile bool   // the file is to hold nothing else
	onlyComps bool   // the entry is to lose its other components, wherever it is
}

func (l *sourceList) entries() []entry {
	var all []entry
	for _, file := range l.files {
		all = append(all, entriesOf(file)...)
	}
	return all
}

// file returns the file of that path, or the main one for "".
func (l *sourceList) file(path string) *listFile {
	i := slices.IndexFunc(l.files, func(f *listFile) bool { return f.path == path })
	return l.files[max(i, 0)]
}

func (l *sourceList) edited() []*listFile {
	return slices.DeleteFunc(slices.Clone(l.files), func(f *listFile) bool { return !f.isEdited() })
}

// reverted is the list as it was saved, edited back to what was read.
func (l *sourceList) reverted() *sourceList {
	back := &sourceList{}
	for _, file := range l.edited() {
		earlier := newListFile(file.path, file.original)
		earlier.original = file.content()
		back.files = append(back.files, earlier)
	}
	return back
}

// belongsToAnother says whether an entry is what an earlier state asked for, and is not the wanted one.
func (l *sourceList) belongsToAnother(e entry, wanted sourceLine) bool {
	return !wanted.sameIndexes(e.sourceLine) && slices.ContainsFunc(l.declared, e.sameIndexes)
}

// find returns the entry that a request is about, or nil.
func (l *sourceList) find(r request) *entry {
	var best *entry
	bestRank := 0
	for _, e := range l.entries() {
		if !r.line.overlaps(e.sourceLine) || l.belongsToAnother(e, r.line) {
			continue
		}
		if rank := r.rank(e); rank > bestRank {
			best = &e
			bestRank = rank
		}
	}
	return best
}

// rank says how well an entry fits the request, from 0 for not at all. Earlier tests outweigh all later ones.
func (r request) rank(e entry) int {
	if e.disabled && r.leavesComponents(e) {
		return 0
	}
	rank := 1
	for _, holds := range []bool{
		!e.disabled && r.line.sameArchitectures(e.sourceLine),
		r.isMetBy(e),
		!e.disabled,
		e.file.path == r.file,
		r.line.sameIndexes(e.sourceLine),
	} {
		rank *= 2
		if holds {
			rank++
		}
	}
	return rank
}

// leavesComponents says whether the entry has components that are not the state's to take away. A state decides all
// of an entry only in the file that it names: elsewhere, asking for "universe" must not cost the host its "main".
func (r request) leavesComponents(e entry) bool {
	return !r.onlyComps && e.file.path != r.file && len(e.componentsBeyond(r.line)) > 0
}

// lineFor is the wanted line with what it inherits from the entry that it replaces.
func (r request) lineFor(e entry) sourceLine {
	line := r.line
	if !e.inStanza() {
		line.comment = cmp.Or(line.comment, e.comment)
		return line
	}
	line.comment = ""
	if strings.TrimRight(line.uri, "/") == strings.TrimRight(e.uri, "/") {
		line.uri = e.uri
	}
	// The system's own stanzas name their keys, and lines that were written before them do not.
	return line.withOption("signed-by", cmp.Or(line.option("signed-by"), e.option("signed-by")))
}

func (r request) isMetBy(e entry) bool {
	line := r.lineFor(e)
	if r.leavesComponents(e) && len(line.componentsBeyond(e.sourceLine)) == 0 {
		line.comps = e.comps
	}
	return line.means(e.sourceLine) && strings.TrimSpace(line.comment) == strings.TrimSpace(e.comment)
}

// configure edits the files so that they meet the request.
func (l *sourceList) configure(r request) {
	old := l.find(r)
	if old != nil && r.isMetBy(*old) && !l.needsCleaning(r, *old) {
		return
	}
	line := r.line
	target := l.file(r.file)
	switch {
	case r.cleanFile && (old == nil || old.file != target):
		l.moveOut(old, r)
		target.splice(0, len(target.lines))
		addEntry(target, line)
	case r.cleanFile:
		old.becomeWholeFile(r.lineFor(*old))
	case old == nil || r.file != "" && old.file != target:
		l.moveOut(old, r)
		addEntry(target, line)
	case r.leavesComponents(*old):
		rest := old.sourceLine
		rest.comps = old.componentsBeyond(line)
		old.replace(rest, r.lineFor(*old))
	default:
		old.replace(r.lineFor(*old))
	}
	l.withdrawRepeats(r)
}

// needsCleaning says whether clean_file finds any source in its file but the entry.
func (l *sourceList) needsCleaning(r request, e entry) bool {
	if !r.cleanFile {
		return false
	}
	inUse := slices.DeleteFunc(entriesOf(l.file(r.file)), func(other entry) bool { return other.disabled })
	if e.file.path == r.file && !e.disabled {
		return len(inUse) > 1
	}
	return len(inUse) > 0
}

// moveOut takes the request's part of an entry, which may be nil, out of its file.
func (l *sourceList) moveOut(e *entry, r request) {
	switch {
	case e == nil:
	case r.leavesComponents(*e):
		e.withdraw(r.line)
	default:
		e.replace()
	}
}

// withdrawRepeats leaves the wanted components in use in one entry at most, since apt would read them twice.
func (l *sourceList) withdrawRepeats(r request) {
	repeats := func(e entry) bool {
		return !e.disabled && r.line.overlaps(e.sourceLine) && r.line.sameArchitectures(e.sourceLine) &&
			!r.isMetBy(e) && !l.belongsToAnother(e, r.line)
	}
	editEach(l.files, repeats, func(e entry) { e.withdraw(r.line) })
}

// shareKey gives the line's signed-by to the other entries of its release, such as its deb-src.
func (l *sourceList) shareKey(line sourceLine) {
	keyring := line.option("signed-by")
	differs := func(e entry) bool {
		return keyring != "" && !e.disabled && e.sameRelease(line) && e.option("signed-by") != keyring &&
			!slices.ContainsFunc(l.declared, e.means)
	}
	editEach(l.files, differs, func(e entry) { e.replace(e.withOption("signed-by", keyring)) })
}

// drop takes a line's components out of every entry. A line that names architectures is about those entries alone.
func (l *sourceList) drop(line sourceLine) {
	fits := func(e entry) bool {
		return line.overlaps(e.sourceLine) && (line.option("arch") == "" || line.sameArchitectures(e.sourceLine))
	}
	editEach(l.files, fits, func(e entry) { e.withdraw(line) })
}
