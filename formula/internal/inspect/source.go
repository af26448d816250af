package inspect

import (
	"os"
	"slices"
	"strings"

	"formula/jinja/diag"
)

// Lines returns a source file's lines. It is empty for a file that cannot be read again, such as a pipe.
func (s *Survey) Lines(file string) []string {
	lines, known := s.sources[file]
	if !known {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(file)
			lines = strings.Split(strings.ReplaceAll(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n", "\n"), "\n")
		}
		s.sources[file] = lines
	}
	return lines
}

// Line returns the source at a position, or "".
func (s *Survey) Line(at diag.Position) string {
	if lines := s.Lines(at.File); at.Line >= 1 && at.Line <= len(lines) {
		return lines[at.Line-1]
	}
	return ""
}

// Item moves the position of a list's key down to the item that spells out one of the names,
// since only keys know their lines.
func (s *Survey) Item(key diag.Position, names ...string) diag.Position {
	for i, item := range s.Items(key) {
		if item != "" && slices.ContainsFunc(names, func(name string) bool { return spells(item, name) }) {
			return diag.Position{File: key.File, Line: key.Line + 1 + i}
		}
	}
	return key
}

// spells knows a bare name, a requisite's "module: name", and a relative include.
func spells(item, name string) bool {
	_, target, isPair := strings.Cut(item, ": ")
	return item == name || isPair && strings.Trim(target, `'"`) == name ||
		item[0] == '.' && strings.HasSuffix("."+name, "."+strings.TrimLeft(item, "."))
}

// Items returns the block list under a key as it is written, a line each. A comment, a tag or a blank line gives "".
func (s *Survey) Items(key diag.Position) (items []string) {
	head, _, _ := strings.Cut(s.Line(key), " #")
	if !strings.HasSuffix(strings.TrimSpace(head), ":") {
		return nil
	}
	depth := len(head) - len(strings.TrimLeft(head, " -"))
	for _, line := range s.Lines(key.File)[key.Line:] {
		text := strings.TrimLeft(line, " ")
		item, isItem := strings.CutPrefix(text, "- ")
		item, _, _ = strings.Cut(item, " #")
		switch {
		case isItem && len(line)-len(text) >= depth:
			items = append(items, strings.Trim(item, ` '"`))
		case text == "" || text[0] == '#' || strings.HasPrefix(text, "{%") || strings.HasPrefix(text, "{#"):
			items = append(items, "")
		default:
			return items
		}
	}
	return items
}
