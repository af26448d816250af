package match

import (
	"cmp"
	"slices"
	"strings"

	"formula/jinja/merge"
	"formula/jinja/pyre"
	"formula/jinja/value"
)

// comparison tests one value against a pattern. Both are in lower case.
type comparison func(pattern, text string) (bool, error)

func byGlob(pattern, text string) (bool, error)     { return pyre.Glob(pattern, text), nil }
func byEquality(pattern, text string) (bool, error) { return pattern == text, nil }

// byLenientRegexp takes a bad pattern for no match, since each way of splitting an expression is tried.
func byLenientRegexp(pattern, text string) (bool, error) {
	if _, err := pyre.Compile(pattern, 0); err != nil {
		return false, nil
	}
	return byRegexp(pattern, text)
}

// search matches key:key:pattern against nested data. Its errors and limits abort.
type search struct {
	compare comparison
	walk    value.Walk
}

func (s Subject) nested(data *value.Dict, expression string, compare comparison) (bool, error) {
	delimiter := cmp.Or(s.Delimiter, ":")
	if !strings.Contains(expression, delimiter) {
		return s.malformed(expression, "it needs a key, '"+delimiter+"' and a value"), nil
	}
	return (&search{compare: compare}).below(data, expression, delimiter), nil
}

// below tries each split into a path and a pattern, longest path first, as the pattern may hold delimiters too.
func (s *search) below(data *value.Dict, expression, delimiter string) bool {
	s.walk.Enter(len(expression))
	defer s.walk.Leave()
	end := len(expression)
	for {
		end = strings.LastIndex(expression[:end], delimiter)
		if end < 0 {
			return false
		}
		path := expression[:end]
		pattern := expression[end+len(delimiter):]
		if path == "*" {
			return delimiter == ":" && data.Len() > 0 && s.inDict(data, expression)
		}
		if found, ok := merge.Traverse(data, path, delimiter); ok && s.inValue(found, pattern) {
			return true
		}
	}
}

func (s *search) inValue(found any, pattern string) bool {
	if dict, ok := found.(*value.Dict); ok {
		return dict.Len() > 0 && s.inDict(dict, pattern)
	}
	items, ok := value.AsItems(found)
	if !ok {
		return s.is(found, pattern)
	}
	return slices.ContainsFunc(items, func(item any) bool {
		dict, ok := item.(*value.Dict)
		return ok && s.inDict(dict, pattern) || s.is(item, pattern)
	})
}

// inDict matches a key of dict, or a path into it. A leading *: stands for any key.
func (s *search) inDict(dict *value.Dict, pattern string) bool {
	s.walk.Enter(dict.Len())
	defer s.walk.Leave()
	pattern, anyKey := strings.CutPrefix(pattern, "*:")
	if pattern == "*" || dict.Has(pattern) || s.below(dict, pattern, ":") {
		return true
	}
	if !anyKey {
		return false
	}
	for _, member := range dict.All() {
		if s.inMember(member, pattern) {
			return true
		}
	}
	return false
}

func (s *search) inMember(member any, pattern string) bool {
	switch member := member.(type) {
	case *value.Dict:
		return s.inDict(member, pattern)
	case *value.List:
		return slices.ContainsFunc(member.Items, func(item any) bool { return s.is(item, pattern) })
	}
	return s.is(member, pattern)
}

func (s *search) is(v any, pattern string) bool {
	matched, err := s.compare(strings.ToLower(pattern), strings.ToLower(value.Str(v)))
	if err != nil {
		value.Abort(err)
	}
	return matched
}
