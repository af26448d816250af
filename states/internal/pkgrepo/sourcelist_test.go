package pkgrepo

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var testPaths = []string{mainList, listFolder + "/a.list", listFolder + "/b.sources", listFolder + "/c.sources"}

func drawSome(t *rapid.T, label string, words ...string) []string {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(words), 1, 2, rapid.ID).Draw(t, label)
}

func drawOne(t *rapid.T, label string, words ...string) string {
	return rapid.SampledFrom(words).Draw(t, label)
}

func drawLine(t *rapid.T) sourceLine {
	line := sourceLine{
		disabled: rapid.IntRange(0, 3).Draw(t, "disabled") == 3,
		kind:     drawOne(t, "kind", "deb", "deb", "deb-src"),
		uri:      drawOne(t, "uri", "http://a/d", "http://a/d/", "http://me:pw@a/d", "http://b/d"),
		dist:     drawOne(t, "dist", "old", "old", "new"),
		comps:    drawSome(t, "comps", "main", "contrib", "extra"),
	}
	line = line.withOption("arch", drawOne(t, "arch", "", "", "amd64", "arm64,amd64"))
	return line.withOption("signed-by", drawOne(t, "key", "", "/k.gpg"))
}

func drawListText(t *rapid.T) []string {
	line := drawLine(t).String()
	switch drawOne(t, "shape", "plain", "tabs", "remark", "comment", "blank") {
	case "tabs":
		return []string{" " + strings.ReplaceAll(line, " ", "\t ")}
	case "remark":
		return []string{line + " # why"}
	case "comment":
		return []string{"# deb is a format, keep me"}
	case "blank":
		return []string{""}
	}
	return []string{line}
}

func drawStanzaText(t *rapid.T) []string {
	fields := [][]string{
		{"Types: " + strings.Join(drawSome(t, "types", "deb", "deb-src"), " ")},
		{"uris:\t" + strings.Join(drawSome(t, "uris", "http://a/d", "http://b/d/"), "  ")},
		strings.Split("Suites: "+strings.Join(drawSome(t, "suites", "old", "new"), "\n "), "\n"),
		{"Components: " + strings.Join(drawSome(t, "comps", "main", "contrib", "extra"), " ")},
		strings.Split(drawOne(t, "more", "# keep me", "Enabled: no", "Architectures: amd64", "X-Name: n",
			"Signed-By: /k.gpg", "Signed-By:\n -----BEGIN PGP PUBLIC KEY BLOCK-----\n .\n abc"), "\n"),
	}
	return append(slices.Concat(rapid.Permutation(fields).Draw(t, "order")...), "")
}

// drawList draws untidy files in both formats.
func drawList(t *rapid.T) *sourceList {
	list := &sourceList{}
	for _, path := range testPaths {
		draw := drawListText
		if holdsStanzas(path) {
			draw = drawStanzaText
		}
		lines := slices.Concat(rapid.SliceOfN(rapid.Custom(draw), 0, 3).Draw(t, path)...)
		ending := drawOne(t, "ending", "\n", "\n", "\r\n")
		content := strings.Join(lines, ending) + drawOne(t, "last", ending, "")
		list.files = append(list.files, newListFile(path, content))
	}
	return list
}

// reread is the list as the next run finds it.
func reread(list *sourceList) *sourceList {
	next := &sourceList{declared: list.declared}
	for _, file := range list.files {
		next.files = append(next.files, newListFile(file.path, file.content()))
	}
	return next
}

// unnamed lists what the files say beyond the line: each other component of each entry, and the comments.
func unnamed(list *sourceList, line sourceLine, spared func(entry) bool) []string {
	var facts []string
	for _, e := range list.entries() {
		for _, component := range e.comps {
			isNamed := line.kind == e.kind && line.sameRelease(e.sourceLine) && line.hasComponent(component)
			if !isNamed && spared(e) {
				facts = append(facts, fmt.Sprint(e.file.path, e.disabled, e.kind, e.uri, e.dist, component, e.sortedOptions()))
			}
		}
	}
	for _, file := range list.files {
		facts = append(facts, slices.Repeat([]string{file.path}, strings.Count(file.content(), "keep me"))...)
	}
	slices.Sort(facts)
	return facts
}

func dump(list *sourceList) string {
	var text strings.Builder
	for _, file := range list.edited() {
		fmt.Fprintf(&text, "\n%s\n%q\n%q", file.path, file.original, file.content())
	}
	return text.String()
}

// Test mode reports a change exactly when a file is edited here, and a run saves these same edits.
func TestManagingASourceSettlesAndKeepsTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := drawList(t)
		r := request{line: drawLine(t), file: drawOne(t, "file", append(testPaths, "")...)}
		// In its own file, a state decides all of its entry's components.
		spared := func(e entry) bool {
			return e.file.path != r.file || e.kind != r.line.kind || !e.sameRelease(r.line)
		}
		before := unnamed(list, r.line, spared)
		list.configure(r)
		if after := unnamed(list, r.line, spared); !slices.Equal(before, after) {
			t.Fatalf("%q became %q%s", before, after, dump(list))
		}
		if !slices.ContainsFunc(list.entries(), r.isMetBy) {
			t.Fatalf("no entry is %q%s", r.line, dump(list))
		}
		stillInUse := func(e entry) bool {
			return !e.disabled && e.overlaps(r.line) && e.sameArchitectures(r.line)
		}
		if r.line.disabled && slices.ContainsFunc(list.entries(), stillInUse) {
			t.Fatalf("%q is still in use%s", r.line, dump(list))
		}
		second := reread(list)
		second.configure(r)
		if len(second.edited()) > 0 {
			t.Fatalf("a second run of %q made changes%s\nthen%s", r.line, dump(list), dump(second))
		}
	})
}

func TestCleanFileLeavesOneSourceAndSettles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := drawList(t)
		r := request{line: drawLine(t), file: drawOne(t, "file", testPaths...), cleanFile: true}
		list.configure(r)
		for _, e := range entriesOf(list.file(r.file)) {
			if !e.disabled && !r.isMetBy(e) {
				t.Fatalf("%q stayed%s", e.sourceLine, dump(list))
			}
		}
		second := reread(list)
		second.configure(r)
		if len(second.edited()) > 0 {
			t.Fatalf("a second run of %q made changes%s\nthen%s", r.line, dump(list), dump(second))
		}
	})
}

func TestDroppingASourceKeepsTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := drawList(t)
		line := drawLine(t)
		line.options = nil
		all := func(entry) bool { return true }
		before := unnamed(list, line, all)
		list.drop(line)
		if after := unnamed(list, line, all); !slices.Equal(before, after) {
			t.Fatalf("%q became %q%s", before, after, dump(list))
		}
		if slices.ContainsFunc(reread(list).entries(), func(e entry) bool { return e.overlaps(line) }) {
			t.Fatalf("%q stayed%s", line, dump(list))
		}
	})
}

func TestASourceLineReadsBackAsWritten(t *testing.T) {
	word := rapid.StringMatching(`[a-z/:.=]{1,6}`)
	rapid.Check(t, func(t *rapid.T) {
		line := sourceLine{
			disabled: rapid.Bool().Draw(t, "disabled"),
			kind:     "deb",
			uri:      drawOne(t, "scheme", "file:", "cdrom:[Debian 12 DVD]/") + word.Draw(t, "uri"),
			dist:     word.Draw(t, "dist"),
			options:  rapid.SliceOfN(word, 0, 3).Draw(t, "options"),
			comps:    rapid.SliceOfN(word, 0, 3).Draw(t, "comps"),
			comment:  rapid.StringMatching(`[a-z#\[]{0,4}`).Draw(t, "comment"),
		}
		read, ok := parseSourceLine(line.String())
		if !ok || !read.means(line) || read.comment != line.comment {
			t.Fatalf("%q was read as %+v", line, read)
		}
	})
}

func TestAnErrorPageIsNoKey(t *testing.T) {
	for _, text := range []string{"<html>Not found</html>", "", "\xe9rror"} {
		if _, err := parseKeyring([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
