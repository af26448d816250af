package check

import (
	"slices"
	"strings"

	"formula/formula/internal/present/location"
	"formula/jinja/diag"
	"formula/jinja/pyre"
)

type ignoredRule struct{ name, glob string }

func parseIgnored(items []string) (ignored []ignoredRule, err error) {
	for _, item := range items {
		name, glob, _ := strings.Cut(item, ":")
		if err := knownRule(name); err != nil {
			return nil, err
		}
		ignored = append(ignored, ignoredRule{name, glob})
	}
	return ignored, nil
}

func (c *checker) silenced(rule *Rule, p place) bool {
	for _, ignored := range c.ignored {
		if ignored.name == rule.Name && (ignored.glob == "" || pyre.Glob(ignored.glob, location.Short(p.at).File)) {
			return true
		}
	}
	return slices.Contains(c.silencedInFile(p.at.File), rule.Name) || c.silencedAt(p.at, rule) ||
		p.chunk != nil && c.silencedAt(p.chunk.Position(), rule)
}

func (c *checker) silencedInFile(file string) []string {
	names, known := c.fileSilences[file]
	if !known {
		for _, line := range c.Lines(file) {
			names = append(names, directive(line, "ignore-file")...)
		}
		c.fileSilences[file] = names
	}
	return names
}

// silencedAt looks at the line, and at the one above if that is only a comment.
func (c *checker) silencedAt(at diag.Position, rule *Rule) bool {
	above := c.Line(diag.Position{File: at.File, Line: at.Line - 1})
	return slices.Contains(directive(c.Line(at), "ignore"), rule.Name) ||
		isComment(above) && slices.Contains(directive(above, "ignore"), rule.Name)
}

func isComment(line string) bool {
	line = strings.TrimLeft(line, " \t")
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "{#")
}

// directive returns the words after "formula: VERB" in a comment.
func directive(line, verb string) []string {
	before, rest, found := strings.Cut(line, "formula:")
	if !found {
		return nil
	}
	words := strings.Fields(strings.NewReplacer(",", " ", "-#}", " ", "#}", " ").Replace(rest))
	if len(words) == 0 || words[0] != verb || !strings.Contains(before, "#") {
		return nil
	}
	return words[1:]
}
