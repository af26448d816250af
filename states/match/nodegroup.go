package match

import (
	"slices"
	"strings"

	"formula/jinja/value"
)

func (s Subject) inNodegroup(name string) (bool, error) {
	if !s.Nodegroups.Has(name) {
		return false, nil
	}
	return s.compound([]string{"N@" + name}, name)
}

func groupNamed(word string) (string, bool) {
	name, ok := strings.CutPrefix(word, "N@")
	return name, ok && name != ""
}

// withNodegroups replaces each N@name with that group's words.
func (s Subject) withNodegroups(words []string) []string {
	var walk value.Walk
	return s.expand(&walk, words, nil)
}

func (s Subject) expand(walk *value.Walk, words, within []string) []string {
	walk.Enter(len(words))
	defer walk.Leave()
	var expanded []string
	for _, word := range words {
		name, isGroup := groupNamed(word)
		switch {
		case !isGroup:
			expanded = append(expanded, word)
		case !s.Nodegroups.Has(name):
			s.malformed(word, "there is no such nodegroup")
		case slices.Contains(within, name):
			s.malformed(word, "the nodegroup contains itself")
		default:
			expanded = append(expanded, s.group(walk, name, within)...)
		}
	}
	return expanded
}

// group gives a nodegroup's words. Salt brackets them only where groups nest.
func (s Subject) group(walk *value.Walk, name string, within []string) []string {
	words := strings.Fields(s.Nodegroups.Text(name))
	if items, ok := value.AsItems(s.Nodegroups.Get(name)); ok {
		words = value.Strs(items)
	}
	if term, ok := asOneTerm(words); ok {
		return []string{term}
	}
	expanded := s.expand(walk, words, append(slices.Clip(within), name))
	if len(expanded) == 0 || len(within) == 0 && slices.Equal(expanded, words) {
		return expanded
	}
	return slices.Concat([]string{"("}, expanded, []string{")"})
}

// asOneTerm reads a group of bare names as a list, or as a regular expression if it looks like one.
func asOneTerm(words []string) (string, bool) {
	isCompound := func(word string) bool {
		return isOperator(word) || strings.Contains(word, "*") || len(word) > 1 && word[1] == '@'
	}
	if slices.ContainsFunc(words, isCompound) {
		return "", false
	}
	joined := strings.Join(words, ",")
	if strings.ContainsAny(joined, `([{\?}])`) {
		return "E@" + joined, true
	}
	return "L@" + joined, true
}
