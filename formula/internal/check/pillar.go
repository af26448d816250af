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
}

func (c *checker) checkPillar() {
	unread := c.unreadKeys()
	if len(unread) == 0 || c.Tree == nil {
		return
	}
	// A template that stopped early did not get to its keys. A near miss may be why it stopped.
	cutShort := len(c.Faults) > 0 || slices.ContainsFunc(c.Rendered, func(r preview.Rendered) bool { return r.Err != nil })
	sources := slices.Concat(slices.Collect(maps.Values(c.Templates))...)
	slices.Sort(sources)
	asked := slices.Sorted(maps.Keys(tagWords(slices.Compact(sources))))
	for _, key := range slices.DeleteFunc(unread, c.findMentions().has) {
		suggestion := c.suggest(func() string {
			if near := nearMiss(key.Name, asked); near != "" && !slices.Contains(asked, key.Name) {
				return "; did you mean '" + near + "'?"
			}
			return ""
		})
		if suggestion != "" || !cutShort {
			c.report(unreadPillar, place{at: key.Origin(), subject: key.Name}, "nothing read the pillar key '%s'%s", key.Path(), suggestion)
		}
	}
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
		if used = used || childUsed; childUsed || child.IsItem {
			unread = append(unread, below...)
		} else {
			unread = append(unread, child)
		}
	}
	return used, unread
}
