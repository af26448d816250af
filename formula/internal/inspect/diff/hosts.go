package diff

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"formula/formula/internal/present/report"
	"formula/formula/internal/present/visible"
)

// Shared collects the reports of many hosts, each change once. The zero value is ready.
type Shared struct {
	hosts   []string
	changes []*sharedChange
	known   map[string]*sharedChange // by its JSON
}

// sharedChange is a report of one state or one file, and the hosts that have it.
type sharedChange struct {
	Report
	hosts []string
}

// Add notes the report of one host.
func (s *Shared) Add(host string, own *Report) {
	s.hosts = append(s.hosts, host)
	for _, state := range own.States {
		s.add(host, Report{States: []State{state}})
	}
	for _, state := range own.Uncompared {
		s.add(host, Report{Uncompared: []State{state}})
	}
	for _, file := range own.Files {
		s.add(host, Report{Files: []File{file}})
	}
}

// add takes two diffs of a file for one change if only the lines around it differ, and then leaves those out.
func (s *Shared) add(host string, one Report) {
	bare := one
	bare.Files = slices.Clone(one.Files)
	for i, file := range bare.Files {
		bare.Files[i].Diff = report.WithoutContext(file.Diff)
	}
	encoded, _ := json.Marshal(bare) // a report is made to be encoded
	change := s.known[string(encoded)]
	if change == nil {
		if s.known == nil {
			s.known = map[string]*sharedChange{}
		}
		change = &sharedChange{Report: one}
		s.known[string(encoded)] = change
		s.changes = append(s.changes, change)
	}
	if !slices.Equal(change.Files, one.Files) {
		change.Report = bare
	}
	change.hosts = append(change.hosts, host)
}

// Group is the changes that exactly these hosts have.
type Group struct {
	Hosts []string `json:"hosts"`
	Report
}

// HostsReport is how two sides differ on many hosts.
type HostsReport struct {
	Hosts  []string `json:"hosts"` // all that were compared
	Groups []*Group `json:"groups"`
	// Name words a list of hosts for a heading.
	Name func(hosts []string) string `json:"-"`
}

// Report puts the changes that the most hosts share first.
func (s *Shared) Report(name func(hosts []string) string) *HostsReport {
	whole := &HostsReport{Hosts: append([]string{}, s.hosts...), Groups: []*Group{}, Name: name}
	byHosts := map[string]*Group{}
	for _, change := range s.changes {
		key := strings.Join(change.hosts, "\x00")
		group := byHosts[key]
		if group == nil {
			group = &Group{Hosts: change.hosts, Report: emptyReport()}
			byHosts[key] = group
			whole.Groups = append(whole.Groups, group)
		}
		group.States = append(group.States, change.States...)
		group.Files = append(group.Files, change.Files...)
		group.Uncompared = append(group.Uncompared, change.Uncompared...)
	}
	slices.SortStableFunc(whole.Groups, func(a, b *Group) int { return len(b.Hosts) - len(a.Hosts) })
	return whole
}

// Differs says whether there is anything to review.
func (r *HostsReport) Differs() bool { return slices.ContainsFunc(r.Groups, (*Group).Differs) }

// Text is the report for a terminal or a log.
func (r *HostsReport) Text(color bool) string {
	var out strings.Builder
	for _, group := range r.Groups {
		changes := strings.TrimPrefix(group.changesAsText(color), "\n")
		fmt.Fprintf(&out, "On %s:\n%s", visible.Line(r.Name(group.Hosts)), changes)
	}
	return out.String() + r.summary() + "\n"
}

// Markdown is the report for a review comment.
func (r *HostsReport) Markdown() string {
	blocks := []string{"**" + r.summary() + "**"}
	for _, group := range r.Groups {
		blocks = append(blocks, "## On "+code(r.Name(group.Hosts)))
		blocks = group.appendMarkdown(blocks)
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

func (r *HostsReport) summary() string {
	differing := map[string]bool{}
	for _, group := range r.Groups {
		for _, host := range group.Hosts {
			if group.Differs() {
				differing[host] = true
			}
		}
	}
	return fmt.Sprintf("%d of %d hosts differ.", len(differing), len(r.Hosts))
}
