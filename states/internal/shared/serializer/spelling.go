package serializer

import (
	"slices"
	"strings"

	syntax "gopkg.in/yaml.v3"

	"formula/jinja/value"
)

// KeepSpellings returns the text of merged data, with each scalar that is unchanged spelled as the old text had it.
// Reading and writing alone would turn a date into text, 1.10 into 1.1, 0755 into 493 and the key "on" into true,
// and the program that owns the file may read those differently than Python does.
func (f Format) KeepSpellings(old, merged string) string {
	if f.Name == "configparser" {
		return keepKeysOfINI(old, merged)
	}
	if f.Name == "json" { // YAML's parser refuses the halves of an escaped emoji, and text keeps its type anyway
		old = strings.NewReplacer(`\ud`, `\u0`, `\uD`, `\u0`).Replace(old)
	}
	var before, after syntax.Node
	if old == "" || f.Name != "yaml" && f.Name != "json" {
		return merged
	}
	if syntax.Unmarshal([]byte(old), &before) != nil || syntax.Unmarshal([]byte(merged), &after) != nil {
		return merged
	}
	s := speller{format: f, lines: strings.SplitAfter(merged, "\n")}
	s.compare(&before, &after)
	// From the end, so that no change moves the place of the next.
	for _, change := range slices.Backward(s.changes) {
		s.apply(change)
	}
	return strings.Join(s.lines, "")
}

// speller walks two documents side by side.
type speller struct {
	format  Format
	lines   []string     // of the new text
	changes []respelling // in the order of the new text
}

// respelling puts text in the place of a scalar.
type respelling struct {
	scalar *syntax.Node
	text   string
}

func (s *speller) compare(before, after *syntax.Node) {
	before = resolved(before)
	switch {
	case before.Kind != after.Kind:
	case after.Kind == syntax.ScalarNode:
		s.compareScalars(before, after)
	case after.Kind == syntax.MappingNode:
		entries := map[string][]*syntax.Node{}
		s.collect(before, entries)
		for entry := range slices.Chunk(after.Content, 2) {
			if old := entries[s.meaning(entry[0])]; old != nil {
				s.compare(old[0], entry[0])
				s.compare(old[1], entry[1])
			}
		}
	case len(before.Content) == len(after.Content):
		for i := range after.Content {
			s.compare(before.Content[i], after.Content[i])
		}
	}
}

func resolved(n *syntax.Node) *syntax.Node {
	if n.Kind == syntax.AliasNode {
		return n.Alias
	}
	return n
}

// collect files a mapping's entries by the meaning of their keys, with those that it merges in by <<.
func (s *speller) collect(mapping *syntax.Node, entries map[string][]*syntax.Node) {
	mapping = resolved(mapping)
	if mapping.Kind == syntax.SequenceNode {
		for _, item := range slices.Backward(mapping.Content) {
			s.collect(item, entries)
		}
		return
	}
	for entry := range slices.Chunk(mapping.Content, 2) {
		if entry[0].Tag == "!!merge" {
			s.collect(entry[1], entries)
		}
	}
	for entry := range slices.Chunk(mapping.Content, 2) {
		entries[s.meaning(resolved(entry[0]))] = entry
	}
}

// meaning is the same for two scalars that the format reads as one value.
func (s *speller) meaning(scalar *syntax.Node) string {
	// Only a word that yaml.v3 types, or that YAML 1.1 does and it does not, needs reading.
	mayBeTyped := scalar.Tag != "!!str" || len(scalar.Value) <= len("off") || strings.Contains(scalar.Value, ":")
	if scalar.Style == 0 && mayBeTyped {
		if loaded, err := s.format.Load(scalar.Value, NewOptions("", nil)); err == nil {
			return value.Repr(loaded)
		}
	}
	return value.Repr(scalar.Value)
}

func (s *speller) compareScalars(before, after *syntax.Node) {
	isQuoted := before.Style == syntax.SingleQuotedStyle || before.Style == syntax.DoubleQuotedStyle
	switch {
	case before.Style == after.Style && before.Value == after.Value:
	case before.Value == "" || s.meaning(before) != s.meaning(after):
	case before.Style == 0 && (after.Style == 0 || before.Tag != "!!str"):
		s.changes = append(s.changes, respelling{after, before.Value})
	case isQuoted && after.Style == 0 && after.Tag != "!!str": // such as "1e3", a number to a reader of YAML 1.2
		s.changes = append(s.changes, respelling{after, "'" + before.Value + "'"})
	}
}

func (s *speller) apply(change respelling) {
	written := change.scalar.Value
	if change.scalar.Style == syntax.SingleQuotedStyle {
		written = "'" + written + "'"
	}
	if change.scalar.Line > len(s.lines) { // YAML counts more kinds of line break than we do
		return
	}
	line := []rune(s.lines[change.scalar.Line-1])
	start := min(change.scalar.Column-1, len(line))
	if rest, ok := strings.CutPrefix(string(line[start:]), written); ok {
		s.lines[change.scalar.Line-1] = string(line[:start]) + change.text + rest
	}
}
