package yaml

import (
	"slices"
	"strings"

	syntax "gopkg.in/yaml.v3"
)

// noBreakSpaces look like spaces, and come with text that is pasted from a web page. To YAML they are letters.
var noBreakSpaces = []string{"\u00a0", "\u2007", "\u202f"}

func hasNoBreakSpace(text string) bool {
	return slices.ContainsFunc(noBreakSpaces, func(space string) bool { return strings.Contains(text, space) })
}

// refuseNoBreakSpaces finds one that stands where a space would have given the document another shape or type.
// Elsewhere, as in French prose, it is text. Key is the node's own, if it is the value of one.
func refuseNoBreakSpaces(n, key *syntax.Node) error {
	if isPlain(n) && hasNoBreakSpace(n.Value) && isMisread(n, key != nil && key.Line == n.Line) {
		return noBreakSpaceAt(n)
	}
	for i, child := range n.Content {
		var childKey *syntax.Node
		if n.Kind == syntax.MappingNode && i%2 == 1 {
			childKey = n.Content[i-1]
		} else if n.Kind == syntax.MappingNode && isPlain(child) && hasNoBreakSpace(child.Value) {
			if withSpaces(child.Value)[0] == ' ' {
				return noBreakSpaceAt(child) // as indentation
			}
		}
		if err := refuseNoBreakSpaces(child, childKey); err != nil {
			return err
		}
	}
	return nil
}

// isMisread says whether unquoted text would have been a number, a boolean, a null, a list or a mapping.
func isMisread(n *syntax.Node, followsKey bool) bool {
	spaced := strings.TrimSpace(withSpaces(n.Value))
	if kindOf(spaced) != textKind || strings.ContainsAny(spaced[:1], `[{"'`) {
		return true
	}
	word, _, _ := strings.Cut(spaced, " ")
	return !followsKey && (word == "-" || strings.HasSuffix(word, ":"))
}

func withSpaces(text string) string {
	for _, space := range noBreakSpaces {
		text = strings.ReplaceAll(text, space, " ")
	}
	return text
}

func noBreakSpaceAt(n *syntax.Node) error {
	return errorAt(n.Line, "found a no-break space where YAML needs a plain one; replace it, or quote the text")
}
