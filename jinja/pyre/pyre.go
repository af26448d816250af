// Package pyre is Python's re and fnmatch. Offsets count bytes, and text that is not UTF-8 passes through unchanged.
package pyre

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/dlclark/regexp2"
	"github.com/dlclark/regexp2/syntax"
)

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	Pattern string
	Groups  int      // how many groups capture
	Names   []string // by group number; "" for a group with no name

	flags  Flags
	search *regexp2.Regexp
	// The same pattern held to the start, to both ends, and barred from ending where the search began.
	prefix, whole, advancing func() (*regexp2.Regexp, error)

	required   string // what every match holds; it may be ""
	reach      func() *reach
	windowSize int // a field, so that tests can make windows of a few bytes
}

type cacheKey struct {
	pattern string
	flags   Flags
}

const maxCached = 1024

// cache holds only immutable values, so runs may share it.
var cache struct {
	sync.Mutex
	compiled map[cacheKey]*Regexp
}

// Compile is re.compile.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	key := cacheKey{pattern, flags}
	cache.Lock()
	defer cache.Unlock()
	if re, ok := cache.compiled[key]; ok {
		return re, nil
	}
	re, err := compile(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("bad regular expression '%s': %w", pattern, err)
	}
	if cache.compiled == nil || len(cache.compiled) >= maxCached {
		cache.compiled = map[cacheKey]*Regexp{}
	}
	cache.compiled[key] = re
	return re, nil
}

func compile(pattern string, flags Flags) (*Regexp, error) {
	t, err := translate(pattern, flags)
	if err != nil {
		return nil, err
	}
	source := t.out.String()
	variant := func(before, after string) func() (*regexp2.Regexp, error) {
		return sync.OnceValues(func() (*regexp2.Regexp, error) {
			return build(before+"(?:"+source+")"+after, t.global)
		})
	}
	re := &Regexp{
		Pattern:    pattern,
		Groups:     len(t.names) - 1,
		Names:      t.names,
		flags:      t.global,
		prefix:     variant(`\A`, ""),
		whole:      variant(`\A`, `\z`),
		advancing:  variant("", `(?!\G)`),
		reach:      sync.OnceValue(func() *reach { return reachOf(t.tokens) }),
		windowSize: windowSize,
	}
	re.required, _ = requiredText(t.tokens)
	re.search, err = build(source, t.global)
	return re, err
}

func build(source string, flags Flags) (*regexp2.Regexp, error) {
	var options regexp2.RegexOptions
	for flag, option := range map[Flags]regexp2.RegexOptions{
		IgnoreCase: regexp2.IgnoreCase, Multiline: regexp2.Multiline, DotAll: regexp2.Singleline,
	} {
		if flags&flag != 0 {
			options |= option
		}
	}
	compiled, err := regexp2.Compile(source, options)
	if syntaxErr, ok := errors.AsType[*syntax.Error](err); ok {
		// The engine's own message quotes the translated pattern, which the user never wrote.
		return nil, fmt.Errorf(string(syntaxErr.Code), syntaxErr.Args...)
	} else if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = unmetered
	return compiled, nil
}

// Escape is re.escape.
func Escape(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", text[i]) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
