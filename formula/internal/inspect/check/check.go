// Package check finds the problems of a tree without applying it.
package check

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/manifest"
	"formula/formula/internal/inspect"
	"formula/formula/internal/present/location"
	"formula/formula/internal/trace"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// Finding is one problem. A line that gives the same problem many times, as in a loop, has one finding.
type Finding struct {
	At      diag.Position // zero for a problem that is in no file
	Rule    *Rule
	Message string
	Hosts   []string // those that have it, if several were checked
}

// Options adjust a check.
type Options struct {
	// Ignore silences rules: each item is RULE, or RULE:GLOB for some files. The check_ignore setting adds to it.
	Ignore []string
	// Mask hides secrets in a message.
	Mask func(text string) string
	// ShowHidden lets a message quote a file whose state has show_changes off.
	ShowHidden bool
	// Manifests, if set, checks the Kubernetes objects in the rendered files.
	Manifests *manifest.Checker
}

type checker struct {
	*inspect.Survey
	Options
	own          *states.Env // finds only what formula itself can run
	ignored      []ignoredRule
	findings     []Finding
	seen         map[findingKey]bool
	unrendered   []unrendered
	switches     map[diag.Position][]string // the arguments on each line that a state may take as a boolean
	faulty       map[*compile.Chunk]bool    // those with an error, whose files' errors would only repeat it
	lacking      map[*compile.Chunk]bool    // those that need something that formula lacks
	fileSilences map[string][]string
	hidden       map[diag.Position]bool // the lines that hold the content of a hidden file
	printed      vocabulary             // each "key True" and "key False" of the rendered files
	suggestions  int
}

type findingKey struct {
	at      diag.Position
	rule    *Rule
	subject string
}

// Run returns the findings that nothing silences, by file and line.
func Run(s *inspect.Survey, o Options) (_ []Finding, err error) {
	defer value.Catch(&err)
	c := &checker{
		Survey: s, Options: o, seen: map[findingKey]bool{}, faulty: map[*compile.Chunk]bool{},
		fileSilences: map[string][]string{}, switches: map[diag.Position][]string{}, hidden: map[diag.Position]bool{},
	}
	configured := value.Strs(value.OneOrMany(s.Env.Opts.Get("check_ignore")))
	c.ignored, err = parseIgnored(slices.Concat(o.Ignore, configured))
	if err != nil {
		return nil, err
	}
	c.own = engine.WithOwnModules(s.Env)
	c.unrendered = c.unrenderedFiles()
	c.checkPillar() // first, since looking at the states reads them
	c.checkReferences()
	c.checkProblems()
	c.checkGaps()
	for _, rendered := range s.Rendered {
		c.checkState(rendered.Chunk)
		c.checkCalls(rendered.Chunk)
		c.checkSources(rendered.Chunk, rendered.Managed.Sources)
	}
	c.checkRendered()
	c.checkPython()
	c.checkRequisites()
	c.checkCycles()
	c.checkCommands()
	c.checkRepeats()
	c.checkPaths()
	c.checkYAML()
	if err := c.checkManifests(); err != nil {
		return nil, err
	}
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
	return place{at: inspect.Origin(chunk, name), chunk: chunk, subject: name}
}

func (c *checker) report(rule *Rule, p place, format string, args ...any) {
	if p.chunk != nil && rule.Severity == Error {
		c.faulty[p.chunk] = true
	}
	key := findingKey{location.Short(p.at), rule, p.subject}
	if !c.seen[key] && !c.silenced(rule, p) {
		c.seen[key] = true
		c.findings = append(c.findings, Finding{At: key.at, Rule: rule, Message: c.Mask(fmt.Sprintf(format, args...))})
	}
}

// mostSuggestions bounds how many findings get a search for a near name, since each search reads every name.
const mostSuggestions = 200

func (c *checker) suggest(search func() string) string {
	c.suggestions++
	if c.suggestions > mostSuggestions {
		return ""
	}
	return search()
}

// lazyRegexp keeps the compiling out of every other command's start.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
