package suiterun

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"formula/formula/internal/present/visible"
	"formula/formula/internal/suite"
	"formula/formula/internal/suite/junit"
)

// Failed says whether any suite failed.
func (o *Outcome) Failed() bool { return slices.ContainsFunc(o.Results, (*Result).Failed) }

// String is the report: each finding once, with the suites that have it, and then the totals.
func (o *Outcome) String() string {
	var findings []Finding
	sharing := map[Finding][]*Result{}
	for _, result := range o.Results {
		for _, finding := range result.Findings {
			fault := finding.fault()
			if sharing[fault] == nil {
				findings = append(findings, finding)
			}
			sharing[fault] = append(sharing[fault], result)
		}
	}
	var text strings.Builder
	for _, warnings := range []bool{false, true} {
		for _, finding := range findings {
			if finding.Warning == warnings {
				text.WriteString(finding.describe(o.nameSuites(sharing[finding.fault()])))
			}
		}
	}
	for _, result := range o.Results {
		if result.Updated != "" {
			fmt.Fprintf(&text, "Wrote %s\n", result.Updated)
		} else if result.Skipped != "" {
			fmt.Fprintf(&text, "Left out %s: %s.\n", result.Title, result.Skipped)
		}
	}
	text.WriteString(o.soundPlatforms() + leftOut(o.Set))
	if o.Coverage != nil {
		text.WriteString(o.Coverage.String())
	}
	warnings := len(slices.DeleteFunc(findings, func(f Finding) bool { return !f.Warning }))
	return visible.Output(text.String() + o.controlTotals() + o.totals(warnings))
}

func (f Finding) describe(suites string) string {
	kind := "error"
	if f.Warning {
		kind = "warning"
	}
	return fmt.Sprintf("%s: %s in %s:\n  %s\n", f.At, kind, suites, strings.ReplaceAll(f.Message, "\n", "\n  "))
}

func (o *Outcome) totals(warnings int) string {
	passed, failed := 0, 0
	for _, result := range o.Results {
		if result.Failed() {
			failed++
		} else if result.Skipped == "" {
			passed++
		}
	}
	parts := verdicts(failed, passed)
	if warnings > 0 {
		parts = append(parts, plural(warnings, "warning"))
	}
	return fmt.Sprintf("%s from %s: %s\n", plural(passed+failed, "suite"), o.Set.Source, strings.Join(parts, ", "))
}

func verdicts(failed, passed int) []string {
	if failed == 0 {
		return []string{fmt.Sprintf("%d passed", passed)}
	}
	return []string{fmt.Sprintf("%d failed", failed), fmt.Sprintf("%d passed", passed)}
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func leftOut(set *suite.Set) string {
	if len(set.LeftOut) == 0 {
		return ""
	}
	return "Left out, as not a Linux platform that formula knows: " + strings.Join(set.LeftOut, ", ") + "\n"
}

// JUnit is the outcome as XML, with a test case for each suite and each control.
func (o *Outcome) JUnit() ([]byte, error) {
	var cases []junit.Case
	for _, result := range o.Results {
		c := junit.Case{Name: result.Title, Time: result.Time, Skipped: result.Skipped}
		for _, finding := range result.Findings {
			text := strings.Replace(finding.describe(result.Title), ":\n  ", ": ", 1)
			if finding.Warning {
				c.Output += text
				continue
			}
			if c.Failure == "" {
				c.File = finding.At.File
				c.Line = finding.At.Line
			}
			c.Failure += text
		}
		cases = append(cases, c)
	}
	return junit.Document(cmp.Or(o.Set.Formula, o.Set.Source), append(cases, o.controlCases()...))
}

// List shows what was found, a suite and its platform to a line.
func List(set *suite.Set) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	var needs []string
	for _, s := range set.Suites {
		fmt.Fprintf(table, "%s\t%s", s.Name, s.Platform.Name)
		if s.Listed && len(s.Platform.Aliases) > 0 {
			fmt.Fprintf(table, " (also %s)", strings.Join(s.Platform.Aliases, ", "))
		}
		fmt.Fprintln(table)
		for _, d := range s.Dependencies {
			needs = append(needs, d.Name)
		}
	}
	_ = table.Flush() // into memory
	text.WriteString(leftOut(set))
	slices.Sort(needs)
	if len(needs) > 0 {
		fmt.Fprintf(&text, "Dependencies: %s\n", strings.Join(slices.Compact(needs), ", "))
	}
	fmt.Fprintf(&text, "%s from %s\n", plural(len(set.Suites), "suite"), set.Source)
	return visible.Output(text.String())
}
