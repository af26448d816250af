package check

import (
	"regexp"
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/jinja/diag"
	"formula/jinja/pyre"
)

// unrendered is a guess, from its source, at what an SLS that failed to render would have declared.
type unrendered struct {
	sls, source string
	names       []string // globs for its IDs and names
	opaque      bool     // it brings in states from elsewhere, which could be any
}

var (
	printTag   = lazyRegexp(`\{\{.*?\}\}`)
	includeTag = lazyRegexp(`\{%-?\s*(include|extends|call)\b`)
	idLine     = lazyRegexp(`^([^\s#].*?):(\s|$)`)
	nameLine   = lazyRegexp(`^\s+- (?:name: +)?(.+?):?\s*$`) // any item, since it may be one of names
)

func (c *checker) unrenderedFiles() (all []unrendered) {
	if c.Tree == nil {
		return nil
	}
	for _, file := range c.Tree.Files {
		if file.Failed {
			all = append(all, c.guess(file))
		}
	}
	return all
}

func (c *checker) guess(file *compile.File) unrendered {
	lines := c.Lines(file.Path)
	u := unrendered{sls: file.SLS, source: printTag().ReplaceAllString(strings.Join(lines, "\n"), "*")}
	u.opaque = len(lines) == 0 || strings.HasPrefix(u.source, "#!py") || includeTag().MatchString(u.source)
	for i, line := range strings.Split(u.source, "\n") {
		if strings.HasPrefix(line, "include:") {
			items := c.Items(diag.Position{File: file.Path, Line: i + 1})
			u.opaque = u.opaque || len(items) == 0 || slices.ContainsFunc(items, func(sls string) bool {
				return sls != "" && c.Tree.File(file.Saltenv, sls) == nil
			})
		}
		u.opaque = u.opaque || strings.TrimSpace(line) == "*" || strings.HasPrefix(line, "{{") // a macro's call
		for _, pattern := range []*regexp.Regexp{idLine(), nameLine()} {
			if match := pattern.FindStringSubmatch(line); match != nil {
				u.names = append(u.names, strings.Trim(match[1], `'"`))
			}
		}
	}
	return u
}

// absent stands for an SLS that is not there, such as another formula's. IDs commonly hold their formula's name.
func absent(sls string) unrendered {
	formula, _, _ := strings.Cut(sls, ".")
	return unrendered{sls: sls, source: anyModule, names: []string{"*" + formula + "*"}}
}

// anyModule is what a declaration looks like in a guess if a template prints its module.
const anyModule = " *."

func (u unrendered) mayDeclare(target *compile.Target) bool {
	if u.opaque || target.Module == "sls" {
		return u.opaque || pyre.Glob(target.Pattern, u.sls)
	}
	spellings := []string{target.Module + ".", target.Module + ":", anyModule, " *:"}
	hasModule := target.Module == "id" || slices.ContainsFunc(spellings, func(text string) bool {
		return strings.Contains(u.source, text)
	})
	return hasModule && (strings.ContainsAny(target.Pattern, "*?[") || strings.Contains(u.source, target.Pattern) ||
		slices.ContainsFunc(u.names, func(glob string) bool { return pyre.Glob(glob, target.Pattern) }))
}

// mayBeLost says whether a target may be missing only because of an error that is reported already.
func (c *checker) mayBeLost(target *compile.Target) bool {
	if len(c.Problems) == 0 {
		return false
	}
	if c.Tree.High.Child(target.Pattern).Has(target.Module) ||
		target.Module == "id" && c.Tree.High.Has(target.Pattern) {
		return true // declared, and malformed
	}
	return c.mayBeUnrendered(target)
}

func (c *checker) mayBeUnrendered(target *compile.Target) bool {
	return slices.ContainsFunc(c.unrendered, func(u unrendered) bool { return u.mayDeclare(target) })
}
