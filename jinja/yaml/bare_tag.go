package yaml

import (
	"strings"

	syntax "gopkg.in/yaml.v3"
)

// bareTags finds values that are a lone !, as a locked password is. Salt reads one as empty text, and yaml.v3 as null.
type bareTags struct {
	text   string
	passed int // lines cut from the front of text
	line   []rune
}

func (b *bareTags) markAsText(n *syntax.Node) {
	if isPlain(n) && n.Value == "" && b.characterAt(n.Line, n.Column) == '!' {
		n.Style = syntax.SingleQuotedStyle
	}
	for _, child := range n.Content {
		b.markAsText(child)
	}
}

// characterAt must be asked for lines in order. Both numbers count from 1.
func (b *bareTags) characterAt(line, column int) rune {
	for b.passed < line {
		var current string
		current, b.text, _ = strings.Cut(b.text, "\n")
		b.passed++
		if b.passed == line {
			b.line = []rune(current)
		}
	}
	if column < 1 || column > len(b.line) {
		return 0
	}
	return b.line[column-1]
}
