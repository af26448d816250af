package check

import (
	"maps"
	"slices"
	"strings"

	"formula/formula/internal/preview"
	"formula/formula/internal/trace"
	"formula/jinja/value"
)

// saltsOwnKeys are the top-level pillar keys that Salt's daemons read.
var saltsOwnKeys = []string{"master", "mine_functions", "mine_interval", "schedule", "beacons", "engines", "proxy"}

// unreadSearch finds the highest keys below which nothing was read.
type unreadSearch struct {
	*checker
	written vocabulary // of the rendered files, and the states' arguments
	unread  []*trace.Key
}

func (c *checker) checkPillar() {
	if len(c.Faults) > 0 || slices.ContainsFunc(c.Rendered, func(r preview.Rendered) bool { return r.Err != nil }) {
		return // a template that stopped early did not get to its keys
	}
	s := unreadSearch{checker: c, written: vocabulary{}}
	s.readOutputs()
	for _, key := range c.Log.Keys {
		if !strings.HasPrefix(key.Name, "_") && !slices.Contains(saltsOwnKeys, key.Name) && !s.isUsed(key) {
			s.unread = append(s.unread, key)
		}
	}
	sources := slices.Concat(slices.Collect(maps.Values(c.Templates))...)
	slices.Sort(sources)
	named := tagWords(slices.Compact(sources))
	asked := slices.Sorted(maps.Keys(named))
	for _, key := range s.unread {
		suggestion := c.suggest(func() string {
			if near := nearMiss(key.Name, asked); near != "" {
				return "; did you mean '" + near + "'?"
			}
			return ""
		})
		if named.has(key.Name) {
			suggestion = " NAMED"
		}
		c.report(unreadPillar, place{at: key.Origin(), subject: key.Name}, "nothing read the pillar key '%s'%s", key.Path(), suggestion)
	}
}

func (s *unreadSearch) readOutputs() {
	for text := range s.Log.Written {
		s.written.add(text)
	}
	for _, rendered := range s.Rendered {
		for _, file := range rendered.Files {
			if file.Source == "" {
				s.written.add(string(file.Content))
			}
		}
	}
	for _, chunk := range s.Chunks {
		for name, given := range chunk.Low.All() {
			if name != "context" && name != "defaults" {
				s.written.add(value.Repr(given))
			}
		}
	}
}

// isUsed also collects the unread keys below a key that is used.
func (s *unreadSearch) isUsed(key *trace.Key) bool {
	used := key.IsItem || len(key.Reads()) > 0 || len(key.Dumps()) > 0 && s.written.has(key.Name)
	if key.Referenced {
		return true
	}
	var unread []*trace.Key
	for _, child := range key.Children {
		if !s.isUsed(child) {
			unread = append(unread, child)
		} else if !child.IsItem {
			used = true
		}
	}
	if used {
		s.unread = append(s.unread, unread...)
	}
	return used
}
