// Package snapshot keeps what a suite compiles to as a readable file, and compares later runs with it.
//
// The first line gives the format's version. Each section has a heading that starts with "== ", and a body
// indented by two spaces, so that no content can pass for a heading.
package snapshot

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"formula/states"
)

const (
	marker  = "# formula snapshot, format "
	version = "1"
	heading = "== "
	indent  = "  "
)

// Snapshot is a list of sections. The zero value is empty.
type Snapshot struct {
	titles []string
	bodies map[string]string
}

// Add adds a section of text. Where a title repeats, the later ones are numbered.
func (s *Snapshot) Add(title, text string) {
	var body strings.Builder
	// Carriage returns are spelled out, so that a checkout that converts line endings changes nothing.
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "␍")) {
		if line != "\n" {
			body.WriteString(indent)
		}
		body.WriteString(line)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		body.WriteString("\n\\ no final newline\n")
	}
	if quoted := strconv.Quote(title); quoted != `"`+title+`"` {
		title = quoted
	}
	s.put(title, body.String())
}

// AddFile adds a file that a state writes.
// One that is binary, or whose changes are not to be shown, is kept as a digest.
func (s *Snapshot) AddFile(file states.Output) {
	title := "file " + file.Path
	text := string(file.Content)
	if mode := file.Mode.Perm(); mode != 0 {
		title += fmt.Sprintf(", mode %04o", mode)
	}
	if file.Hidden || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		text = fmt.Sprintf("(%d bytes, SHA-256 %x)\n", len(text), sha256.Sum256(file.Content))
	}
	s.Add(title, text)
}

// Mask hides secrets in every section.
func (s *Snapshot) Mask(mask func(string) string) {
	titles := s.titles
	bodies := s.bodies
	*s = Snapshot{}
	for _, title := range titles {
		s.put(mask(title), mask(bodies[title]))
	}
}

func (s *Snapshot) put(title, body string) {
	if s.bodies == nil {
		s.bodies = map[string]string{}
	}
	if _, taken := s.bodies[title]; taken {
		s.putRepeated(title, body)
		return
	}
	s.titles = append(s.titles, title)
	s.bodies[title] = body
}

func (s *Snapshot) putRepeated(title, body string) {
	for n := 2; ; n++ {
		numbered := fmt.Sprintf("%s (%d)", title, n)
		if _, taken := s.bodies[numbered]; !taken {
			s.put(numbered, body)
			return
		}
	}
}

// String is the stored form.
func (s *Snapshot) String() string {
	var text strings.Builder
	text.WriteString(marker + version + "\n")
	for _, title := range s.titles {
		text.WriteString(heading + title + "\n" + s.bodies[title])
	}
	return text.String()
}

// Parse reads the stored form.
func Parse(text string) (*Snapshot, error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	sections := strings.Split(strings.TrimSuffix(text, "\n"), "\n"+heading)
	firstLine, stray, _ := strings.Cut(sections[0], "\n")
	switch found, isSnapshot := strings.CutPrefix(firstLine, marker); {
	case !isSnapshot:
		return nil, fmt.Errorf("it is not a snapshot: its first line is not '%s%s'", marker, version)
	case found != version:
		return nil, fmt.Errorf("the snapshot is in format %s, and this formula reads format %s", found, version)
	case strings.TrimSpace(stray) != "":
		return nil, fmt.Errorf("the snapshot has text before its first '%s' heading", heading)
	}
	s := &Snapshot{}
	for _, section := range sections[1:] {
		title, body, _ := strings.Cut(section+"\n", "\n")
		s.put(title, body)
	}
	return s, nil
}
