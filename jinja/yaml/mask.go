package yaml

import (
	"strings"

	syntax "gopkg.in/yaml.v3"
)

// Salt's parser takes three things that yaml.v3 refuses: a ? inside unquoted text in brackets, the escape \/,
// and %YAML 1.2. When a parse fails, they are hidden behind Unicode noncharacters for a second try.
const (
	maskedQuestion = "\uFDD0"
	maskedSlash    = "\uFDD1"
)

func mask(text string) string {
	if strings.ContainsAny(text, maskedQuestion+maskedSlash) {
		return text
	}
	var out strings.Builder
	inHeader := true
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, "%YAML 1.2"); ok && inHeader {
			line = "%YAML 1.1" + rest
		}
		inHeader = inHeader && (strings.ContainsRune("%#", rune(line[0])) || strings.TrimSpace(line) == "")
		maskLine(&out, line)
	}
	return out.String()
}

func maskLine(out *strings.Builder, line string) {
	for i := 0; i < len(line); i++ {
		switch {
		case strings.HasPrefix(line[i:], `\\`):
			out.WriteString(`\\`)
			i++
		case strings.HasPrefix(line[i:], `\/`):
			out.WriteString(maskedSlash)
			i++
		case line[i] == '?' && continuesText(line[:i]):
			out.WriteString(maskedQuestion)
		default:
			out.WriteByte(line[i])
		}
	}
}

// continuesText says whether a ? after before is part of a scalar, and so cannot mark a key.
func continuesText(before string) bool {
	trimmed := strings.TrimRight(before, " \t")
	indicators := "[{,"
	if len(trimmed) < len(before) {
		indicators = "[{,-?:"
	}
	return trimmed != "" && !only(trimmed[len(trimmed)-1:], indicators)
}

func unmask(n *syntax.Node) {
	slash := `\/`
	if n.Style&syntax.DoubleQuotedStyle != 0 {
		slash = "/"
	}
	n.Value = strings.ReplaceAll(n.Value, maskedQuestion, "?")
	n.Value = strings.ReplaceAll(n.Value, maskedSlash, slash)
	for _, child := range n.Content {
		unmask(child)
	}
}
