package compile

import (
	"strings"

	"formula/formula/internal/problem"
	"formula/jinja/diag"
	"formula/jinja/value"
)

// report notes a declaration that is not well formed.
func (t *Tree) report(at diag.Position, format string, args ...any) {
	_ = t.reportAs(problem.Malformed, at, format, args...)
}

// reportAs returns the problem, for a caller that has more to say of it.
func (t *Tree) reportAs(kind problem.Kind, at diag.Position, format string, args ...any) *problem.Problem {
	p := problem.Errorf(kind, at, format, args...)
	t.problems = append(t.problems, p)
	return p
}

// takeError hands over the problems found since the last call, as a problem.List.
func (t *Tree) takeError() error {
	err := t.problems.Err()
	t.problems = nil
	return err
}

// Position returns where an ID is declared, as closely as is known.
func (t *Tree) Position(id any) diag.Position {
	found, _ := t.High.Lookup(id)
	body, _ := found.(*value.Dict)
	return t.fileOf(body).position(t.High, id)
}

func (t *Tree) fileOf(body *value.Dict) *File { return t.File(body.Text(envKey), body.Text(slsKey)) }

// within returns the origin of a mapping's first key if it was traced, and otherwise that of the ID it is under.
func (t *Tree) within(id, item any) diag.Position {
	if key, _, ok := firstEntry(item); ok {
		if at := item.(*value.Dict).Origin(key); at.File != "" {
			return at
		}
	}
	return t.Position(id)
}

// position returns the origin of key in data. Where origins are not traced, it looks for the key in the source.
func (f *File) position(data *value.Dict, key any) diag.Position {
	if at := data.Origin(key); at.File != "" || f == nil {
		return at
	}
	if f.idLines == nil {
		f.idLines = keyLines(string(f.content))
	}
	return diag.Position{File: f.Path, Line: f.idLines[value.Str(key)]}
}

// keyLines maps each unindented YAML key of a source to its line, or to 0 if it has several.
func keyLines(source string) map[string]int {
	lines, number := map[string]int{}, 0
	for line := range strings.Lines(strings.TrimPrefix(source, "\uFEFF")) {
		number++
		key, _, ok := strings.Cut(strings.TrimRight(line, "\r\n")+" ", ": ")
		if !ok || strings.HasPrefix(key, " ") {
			continue
		}
		key = strings.Trim(key, `"'`)
		if _, repeated := lines[key]; repeated {
			lines[key] = 0
		} else {
			lines[key] = number
		}
	}
	return lines
}

// mostSuggestions bounds how many problems get a search for a near name, since each search reads every name.
const mostSuggestions = 20
