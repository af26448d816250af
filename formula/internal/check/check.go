// Package check finds the problems of a tree without applying it.
package check

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"formula/formula/internal/compile"
	"formula/formula/internal/survey"
	"formula/formula/internal/trace"
	"formula/jinja/diag"
	"formula/jinja/value"
)

// Finding is one problem. A line that gives the same problem many times, as in a loop, has one finding.
type Finding struct {
	At      diag.Position // zero for a problem that is in no file
	Rule    *Rule
	Message string
}

// Options adjust a check.
type Options struct {
	// Ignore silences rules: each item is RULE, or RULE:GLOB for some files. The check_ignore setting adds to it.
	Ignore []string
	// Mask hides secrets in a message.
	Mask func(text string) string
	// ShowHidden lets a message quote a file whose state has show_changes off.
	ShowHidden bool
}

type checker struct {
	*survey.Survey
	Options
	ignored      []ignoredRule
	findings     []Finding
	seen         map[findingKey]bool
	sources      map[string][]string     // the lines of each file that was read
	faulty       map[*compile.Chunk]bool // those with an error, whose files' errors would only repeat it
	fileSilences map[string][]string
	suggestions  int
}

type findingKey struct {
	at      diag.Position
	rule    *Rule
	subject string
}

// Run returns the findings that nothing silences, by file and line.
func Run(s *survey.Survey, o Options) (_ []Finding, err error) {
	defer value.Catch(&err)
	c := &checker{
		Survey: s, Options: o, seen: map[findingKey]bool{}, sources: map[string][]string{}, faulty: map[*compile.Chunk]bool{},
		fileSilences: map[string][]string{},
	}
	if c.ignored, err = parseIgnored(slices.Concat(o.Ignore, value.Strs(value.OneOrMany(s.Env.Opts.Get("check_ignore"))))); err != nil {
		return nil, err
	}
	c.checkPillar() // first, since looking at the states reads them
	c.checkFaults()
	for _, chunk := range s.Chunks {
		c.checkState(chunk)
		c.checkSources(chunk)
	}
	c.checkRendered()
	c.checkRequisites()
	c.checkCycles()
	c.checkCommands()
	c.checkRepeats()
	c.checkPaths()
	c.checkYAML()
	slices.SortStableFunc(c.findings, func(a, b Finding) int { return trace.Compare(a.At, b.At) })
	return c.findings, nil
}

// Count returns how many findings have that severity.
func Count(findings []Finding, severity Severity) (count int) {
	for _, finding := range findings {
		if finding.Rule.Severity == severity {
			count++
		}
	}
	return count
}

// place is where a finding is, and which of the findings of its rule on that line.
type place struct {
	at      diag.Position
	chunk   *compile.Chunk // a comment on its ID silences the finding too
	subject string
}

func argumentOf(chunk *compile.Chunk, name string) place {
	return place{at: survey.Origin(chunk, name), chunk: chunk, subject: name}
}

func (c *checker) report(rule *Rule, p place, format string, args ...any) {
	if p.chunk != nil && rule.Severity == Error {
		c.faulty[p.chunk] = true
	}
	key := findingKey{c.Short(p.at), rule, p.subject}
	if !c.seen[key] && !c.silenced(rule, p) {
		c.seen[key] = true
		c.findings = append(c.findings, Finding{At: key.at, Rule: rule, Message: c.Mask(fmt.Sprintf(format, args...))})
	}
}

// mostSuggestions bounds how many findings get a search for a near name, since each search reads every name.
const mostSuggestions = 200

func (c *checker) suggest(search func() string) string {
	if c.suggestions++; c.suggestions > mostSuggestions {
		return ""
	}
	return search()
}

// lines is empty for a file that cannot be read again, such as a pipe.
func (c *checker) lines(file string) []string {
	lines, known := c.sources[file]
	if !known {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(file)
			lines = strings.Split(string(content), "\n")
		}
		c.sources[file] = lines
	}
	return lines
}

func (c *checker) line(at diag.Position) string {
	if lines := c.lines(at.File); at.Line >= 1 && at.Line <= len(lines) {
		return lines[at.Line-1]
	}
	return ""
}

func (c *checker) checkFaults() {
	for _, fault := range c.Faults {
		at, message := survey.Locate(fault)
		rule := compileError
		switch text := fault.Error(); {
		case c.Tree == nil && at.File != "", strings.HasPrefix(text, "Rendering SLS"):
			rule = renderError
		case strings.Contains(text, "A requisite of '"):
			_, message, _ = strings.Cut(message, "A requisite of ")
			rule, message = missingRequisite, "a requisite of "+strings.Replace(message, " names it as ", " names no state: ", 1)
		case strings.HasPrefix(message, "A recursive requisite"):
			if rule = requisiteCycle; len(c.Resolver.Cycles()) > 0 {
				continue
			}
		}
		c.report(rule, place{at: at, subject: message}, "%s", message)
	}
}

func (c *checker) checkRendered() {
	for _, rendered := range c.Rendered {
		chunk, reported := rendered.Chunk, c.faulty[rendered.Chunk]
		for _, fault := range survey.Split(rendered.Err) {
			switch at, message := survey.Locate(fault); {
			case strings.Contains(message, "formula does not support the argument"):
			case strings.HasPrefix(message, "the template engine"):
				c.report(unsupportedState, argumentOf(chunk, "template"), "%s", message)
			case at.File != "":
				c.report(renderError, place{at, chunk, message}, "%s, in the template of '%s'", message, chunk.ID)
			case !reported:
				c.report(invalidArgument, place{at: cmp.Or(at, survey.Origin(chunk, "contents_pillar")), chunk: chunk}, "%s '%s' fails: %s", chunk.State(), chunk.ID, message)
			}
		}
		for _, file := range rendered.Files {
			c.checkOutput(chunk, file)
		}
	}
}
