package check

import (
	"slices"

	"formula/formula/internal/trace"
	"formula/jinja/diag"
)

// Shared collects the findings of many hosts, each finding once. The zero value is ready.
type Shared struct {
	findings []Finding
	places   map[sameFinding]int
}

type sameFinding struct {
	at      diag.Position
	rule    *Rule
	message string
}

// Add notes the findings of one host.
func (s *Shared) Add(host string, findings []Finding) {
	if s.places == nil {
		s.places = map[sameFinding]int{}
	}
	for _, finding := range findings {
		key := sameFinding{finding.At, finding.Rule, finding.Message}
		place, seen := s.places[key]
		if !seen {
			place = len(s.findings)
			s.places[key] = place
			s.findings = append(s.findings, finding)
		}
		hosts := s.findings[place].Hosts
		if len(hosts) == 0 || hosts[len(hosts)-1] != host {
			s.findings[place].Hosts = append(hosts, host)
		}
	}
}

// Findings returns them by file and line. name words a list of hosts for the end of a message; nil adds none.
func (s *Shared) Findings(name func(hosts []string) string) []Finding {
	findings := slices.Clone(s.findings)
	for i := range findings {
		if name != nil {
			findings[i].Message += " (on " + name(findings[i].Hosts) + ")"
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return trace.Compare(a.At, b.At) })
	return findings
}
