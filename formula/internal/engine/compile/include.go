package compile

import (
	"fmt"
	"strings"

	"formula/formula/internal/problem"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// include loads one item of a file's include list: a name, or {saltenv: name}.
func (l *loader) include(from *File, item any, at diag.Position) {
	saltenv := from.Saltenv
	if other, name, ok := firstEntry(item); ok {
		saltenv, item = other, name
	}
	name, isText := value.AsText(item)
	if !isText {
		l.report(at, "An include in SLS '%s:%s' must be the name of an SLS, not %s",
			from.Saltenv, from.SLS, value.TypeName(item))
		return
	}
	if !l.hasSaltenv(saltenv) {
		l.report(at, "Nonexistent saltenv '%s' found in include of '%s' within SLS '%s:%s'",
			saltenv, name, from.Saltenv, from.SLS)
		return
	}
	pattern, ok := from.absolute(name)
	if !ok {
		l.report(at, "Attempted relative include of '%s' within SLS '%s:%s' goes beyond top level package",
			name, from.Saltenv, from.SLS)
		return
	}
	for _, sls := range l.expand(saltenv, pattern) {
		if l.File(saltenv, sls) == nil {
			file := &File{IncludedBy: from, IncludedAt: at}
			if !l.load(file, saltenv, sls) {
				l.reportMissing(saltenv, sls, at)
			}
			l.follow(file)
		}
		if file := l.File(saltenv, sls); file != nil {
			from.Includes = append(from.Includes, file)
		}
	}
}

func (l *loader) reportMissing(saltenv, sls string, at diag.Position) {
	message := fmt.Sprintf("Specified SLS %s in saltenv %s", sls, saltenv)
	if !l.matches.Has(saltenv) {
		message = fmt.Sprintf("Unknown include: Specified SLS %s: %s", saltenv, sls)
	}
	p := l.reportAs(problem.MissingSLS, at, "%s is not available in the file roots%s", message, l.suggest(saltenv, sls))
	p.Name = sls
}

// absolute resolves the leading dots of an include: one is the file's folder, and each further one goes up.
func (f *File) absolute(name string) (string, bool) {
	rest := strings.TrimLeft(name, ".")
	levels := len(name) - len(rest)
	if levels == 0 {
		return name, true
	}
	parts := strings.Split(f.SLS, ".")
	if f.isInit {
		parts = append(parts, "init")
	}
	if levels > len(parts) {
		return "", false
	}
	return strings.Join(append(parts[:len(parts)-levels], rest), "."), true
}

// expand returns the SLS names that a glob matches, or else the pattern itself.
func (l *loader) expand(saltenv, pattern string) []string {
	if isGlob(pattern) {
		if names := l.catalog(saltenv).matching(pattern); len(names) > 0 {
			return names
		}
	}
	return []string{pattern}
}

func (l *loader) suggest(saltenv, sls string) string {
	if len(l.problems) >= mostSuggestions {
		return ""
	}
	return diag.DidYouMean(sls, l.catalog(saltenv).texts)
}

func (l *loader) catalog(saltenv string) *textIndex {
	if l.catalogs[saltenv] == nil {
		var names []string
		var err error
		if l.hasSaltenv(saltenv) {
			names, err = states.ListSLS(l.env.Files, saltenv)
		}
		if err != nil {
			l.report(diag.Position{}, "cannot list the SLS files of saltenv '%s': %w", saltenv, err)
		}
		l.catalogs[saltenv] = &textIndex{texts: names}
	}
	return l.catalogs[saltenv]
}
