package filters

import (
	"slices"

	"formula/jinja/pyre"
	"formula/jinja/value"
)

func init() {
	addText(asText, "regex_escape", "Escapes text so that a regular expression matches it literally.", pyre.Escape)
	addOn(asText, "regex_search", "Gives the groups of the first match, or None.", regexGroups((*pyre.Regexp).Search))
	addOn(asText, "regex_match", "Gives the groups of a match at the start, or None.",
		regexGroups((*pyre.Regexp).Match))
	addOn(asText, "regex_replace", "Replaces every match of a regular expression.", regexReplace)
	addOn(asText, "check_whitelist_blacklist",
		"Says whether text passes lists of allowed and barred globs or regular expressions.", checkLists)
}

type regexFlags struct{ Ignorecase, Multiline bool }

func (f regexFlags) compile(pattern any) (*pyre.Regexp, error) {
	text, err := asText(pattern)
	if err != nil {
		return nil, err
	}
	var flags pyre.Flags
	if f.Ignorecase {
		flags |= pyre.IgnoreCase
	}
	if f.Multiline {
		flags |= pyre.Multiline
	}
	return pyre.Compile(text, flags)
}

type regexSearch struct {
	Rgx any `arg:",required"`
	regexFlags
}

// regexGroups makes a filter that gives the groups of what find matches.
func regexGroups(
	find func(*pyre.Regexp, string) (*pyre.Match, error),
) func(runtime, string, *regexSearch) (any, error) {
	return func(_ runtime, text string, a *regexSearch) (any, error) {
		re, err := a.compile(a.Rgx)
		if err != nil {
			return nil, err
		}
		match, err := find(re, text)
		if match == nil {
			return nil, err
		}
		return match.Groups(), nil
	}
}

func regexReplace(_ runtime, text string, a *struct {
	Rgx any `arg:",required"`
	Val any `arg:",required"`
	regexFlags
}) (any, error) {
	re, err := a.compile(a.Rgx)
	if err != nil {
		return nil, err
	}
	template, err := asText(a.Val)
	if err != nil {
		return nil, err
	}
	return re.Sub(template, text, 0)
}

func checkLists(_ runtime, text string, a *struct{ Whitelist, Blacklist any }) (any, error) {
	listed := func(patterns any) (bool, error) {
		if !value.Truth(patterns) {
			return false, value.Defined(patterns)
		}
		items := []any{patterns}
		if isCollection(patterns) {
			items, _ = value.Iterate(patterns)
		}
		matches, err := mapItems(value.Strs(items), func(pattern string) (bool, error) {
			return globOrRegex(pattern, text)
		})
		return slices.Contains(matches, true), err
	}
	if barred, err := listed(a.Blacklist); barred || err != nil {
		return false, err
	}
	allowed, err := listed(a.Whitelist)
	return allowed || !value.Truth(a.Whitelist), err
}

func globOrRegex(pattern, text string) (bool, error) {
	re, err := pyre.Compile(`\A`+pattern+`\Z`, 0)
	if matched := pyre.Glob(pattern, text); matched || err != nil {
		return matched, nil
	}
	match, err := re.Match(text)
	return match != nil, err
}
