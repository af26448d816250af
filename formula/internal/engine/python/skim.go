package python

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file tells from a file's text what it may provide, so that Python need not start to rule it out.

var (
	// A name that __virtual__ may return, directly or through a constant.
	nameLiteral = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(?:^\w+(?:\s*:\s*str)?\s*=|__virtualname__\s*=|\breturn\b|\belse\b|\band\b)[ \t(]*u?['"](\w+)['"]`)
	})
	aliases    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`__virtual_aliases__\s*=[^)\]]*`) })
	word       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`['"](\w+)['"]`) })
	definition = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^def +([A-Za-z]\w*)`) })
)

// claimedNames are the module names under which the file may load. The last is the likeliest.
func (s *source) claimedNames() []string {
	names := []string{s.stem()}
	if !strings.Contains(s.text, "__virtual") {
		return names
	}
	for _, match := range word().FindAllStringSubmatch(aliases().FindString(s.text), -1) {
		names = append(names, match[1])
	}
	likeliest := s.stem()
	for _, match := range nameLiteral().FindAllStringSubmatch(s.text, -1) {
		names = append(names, match[1])
		if strings.HasPrefix(match[0], "__virtualname__") && strings.Contains(s.text, "__virtual__") {
			likeliest = match[1]
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == likeliest })
	slices.Sort(names)
	return append(slices.Compact(names), likeliest)
}

// mayDefine is false only if the file cannot have that function.
func (s *source) mayDefine(function string) bool {
	return strings.Contains(s.text, function) || strings.Contains(s.text, "import *") || strings.Contains(s.text, "globals()")
}

// guessedNames are the full names of the functions that the file seems to have.
func (s *source) guessedNames() (names []string) {
	claimed := s.claimedNames()
	for _, match := range definition().FindAllStringSubmatch(s.text, -1) {
		names = append(names, claimed[len(claimed)-1]+"."+match[1])
	}
	return names
}
