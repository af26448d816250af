package roster

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states/match"
)

// Target picks hosts by their IDs, grains and pillar.
type Target struct {
	// Missing are the IDs that the target or its nodegroups list, and that the roster lacks.
	Missing []string
	// ExactPillar matches pillar without patterns, with which one host could guess at another's secrets.
	ExactPillar bool

	expression *match.Expression
	lists      map[string]map[string]bool // the IDs of each list term, by its pattern
}

// KindOf tells whether what a person typed is a compound expression, a list or a glob.
func KindOf(target string) string {
	isCompound := func(word string) bool {
		prefix, _, hasAt := strings.Cut(word, "@")
		isMatcher := hasAt && (len(prefix) == 1 || len(prefix) == 2) && strings.Contains("GPIJLSENR", prefix[:1])
		return isMatcher || slices.Contains([]string{"and", "or", "not", "(", ")"}, word)
	}
	switch {
	case slices.ContainsFunc(strings.Fields(target), isCompound):
		return "compound"
	case strings.Contains(target, ","):
		return "list"
	}
	return "glob"
}

// Target reads a target of one of Salt's kinds. opts has the master's nodegroups.
func (r Roster) Target(text, kind string, opts *value.Dict) (*Target, error) {
	expression, err := r.parse(text, kind, opts)
	if err != nil {
		return nil, err
	}
	target := &Target{expression: expression, lists: map[string]map[string]bool{}}
	known := setOf(r.IDs())
	for _, term := range expression.Terms {
		if term.Kind != "list" {
			continue
		}
		listed := strings.Split(term.Pattern, ",")
		target.lists[term.Pattern] = setOf(listed)
		for _, id := range listed {
			if id != "" && !known[id] {
				known[id] = true // so that it is named once
				target.Missing = append(target.Missing, id)
			}
		}
	}
	return target, nil
}

func (r Roster) parse(text, kind string, opts *value.Dict) (*match.Expression, error) {
	switch kind {
	case "compound":
		return match.Parse(text, r.nodegroups(opts))
	case "nodegroup":
		return match.Parse("N@"+text, r.nodegroups(opts))
	case "list":
		text = commaList(text)
	case "data", "range":
		return nil, fmt.Errorf("a roster cannot be matched by %s", kind)
	}
	return match.Single(match.Term{Kind: kind, Pattern: text})
}

// commaList reads IDs with commas between them, or with spaces if there is no comma.
func commaList(text string) string {
	if strings.Contains(text, ",") {
		return strings.Join(strings.Fields(text), "")
	}
	return strings.Join(strings.Fields(text), ",")
}

// nodegroups are the master's, then those that are only for salt-ssh, and then the roster's own.
func (r Roster) nodegroups(opts *value.Dict) *value.Dict {
	groups := value.NewDict()
	groups.Update(opts.Child("nodegroups"))
	for name, ids := range opts.Child("ssh_list_nodegroups").All() {
		groups.Set(name, "L@"+commaList(strings.Join(value.Strs(value.OneOrMany(ids)), ",")))
	}
	members := map[string][]string{}
	for _, host := range r {
		for _, group := range host.Found.Groups {
			members[group] = append(members[group], host.ID)
		}
	}
	for name, ids := range members {
		groups.Set(name, "L@"+strings.Join(ids, ","))
	}
	return groups
}

func setOf(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// Facts are what is known of a host. Grains may be only some of them, and then there is no pillar.
type Facts struct {
	Grains, Pillar *value.Dict
	Complete       bool
}

// Decide says whether a host matches. It is undecided if that depends on facts that are not there.
func (t *Target) Decide(id string, facts Facts) (matched, decided bool, err error) {
	subject := match.Subject{ID: id, Grains: facts.Grains, Pillar: facts.Pillar}
	return t.expression.Evaluate(func(term match.Term) (matched, known bool, err error) {
		switch term.Kind {
		case "list":
			return t.lists[term.Pattern][id], true, nil
		case "glob", "pcre":
			if term.Pattern == id { // an ID such as [10.0.0.1]:2222 is no pattern for itself
				return true, true, nil
			}
			known = true
		case "grain", "grain_pcre": // a mapping may gain keys from the host's own
			known = facts.Grains.Has(term.Key()) && facts.Grains.Child(term.Key()) == nil
		case "pillar", "pillar_pcre":
			if t.ExactPillar {
				term.Kind = "pillar_exact"
			}
		}
		if !known && !facts.Complete {
			return false, false, nil
		}
		matched, err = term.Matches(subject)
		return matched, true, err
	})
}

// ReadsPillar says whether the target has a term about pillar.
func (t *Target) ReadsPillar() bool {
	return slices.ContainsFunc(t.expression.Terms, func(term match.Term) bool {
		return strings.HasPrefix(term.Kind, "pillar")
	})
}
