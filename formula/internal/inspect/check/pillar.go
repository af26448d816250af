package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"formula/formula/internal/engine"
	"formula/formula/internal/trace"
	"formula/jinja/value"
)

// saltsOwnKeys are the top-level pillar keys that Salt's daemons read.
var saltsOwnKeys = []string{"master", "mine_functions", "mine_interval", "schedule", "beacons", "engines", "proxy"}

// unreadSearch finds the highest keys below which nothing was read.
type unreadSearch struct {
	*checker
	written vocabulary // of the rendered files, and the states' arguments
}

func (c *checker) checkPillar() {
	unread := c.unreadKeys()
	if len(unread) == 0 || c.Tree == nil {
		return
	}
	// A template that stopped early did not get to its keys. A near miss may be why it stopped.
	cutShort := len(c.Problems) > 0 || slices.ContainsFunc(c.Rendered, func(r engine.Rendered) bool {
		return r.Err != nil
	})
	sources := slices.Concat(slices.Collect(maps.Values(c.Templates))...)
	slices.Sort(sources)
	mentioned := c.findMentions()
	ran := tagWords(slices.Compact(sources)).sorted()
	all := mentioned.words.sorted()
	top := mentioned.topKeys.sorted()
	for _, key := range slices.DeleteFunc(unread, mentioned.has) {
		near := c.suggest(func() string {
			if key.Parent == nil {
				return nearMiss(key.Name, top)
			}
			near := nearMiss(key.Name, all) // among all words, a short name or two slips find one by chance
			if len(key.Name) < longName || levenshtein.ComputeDistance(key.Name, near) > 1 {
				near = nearMiss(key.Name, ran)
			}
			return near
		})
		p := place{at: key.Origin(), subject: key.Name}
		if near != "" {
			c.report(unreadPillar, p, "nothing read the pillar key '%s'; did you mean '%s'?", key.Path(), near)
		} else if !cutShort && !isInUnopenedMapping(key) {
			c.report(unreadPillar, p, "nothing read the pillar key '%s'", key.Path())
		}
	}
}

// isInUnopenedMapping finds the entries of a section that was only handed on. Their names are often the user's own,
// such as those of sites or hosts, and an SLS outside the run loops over them.
func isInUnopenedMapping(key *trace.Key) bool {
	return key.Parent != nil && key.Parent.Parent != nil &&
		!slices.ContainsFunc(key.Parent.Children, func(sibling *trace.Key) bool { return len(sibling.Reads()) > 0 })
}

func (c *checker) unreadKeys() (unread []*trace.Key) {
	s := unreadSearch{checker: c, written: vocabulary{}}
	s.readOutputs()
	for _, key := range c.Log.Keys {
		if strings.HasPrefix(key.Name, "_") || slices.Contains(saltsOwnKeys, key.Name) {
			continue
		}
		if used, below := s.search(key); used {
			unread = append(unread, below...)
		} else {
			unread = append(unread, key)
		}
	}
	return unread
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

// search says whether anything of a key was used, and lists the highest keys below it that were not.
func (s *unreadSearch) search(key *trace.Key) (used bool, unread []*trace.Key) {
	if key.Referenced {
		return true, nil
	}
	used = len(key.Reads()) > 0 || len(key.Dumps()) > 0 && s.written.has(key.Name)
	for _, child := range key.Children {
		childUsed, below := s.search(child)
		used = used || childUsed
		if childUsed || child.IsItem {
			unread = append(unread, below...)
		} else {
			unread = append(unread, child)
		}
	}
	return used, unread
}
