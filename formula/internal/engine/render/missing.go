package render

import (
	"errors"
	"fmt"

	"formula/jinja/diag"
	"formula/jinja/value"
)

// namePillarPath adds, to the error of a missing key, the path at which pillar would give it.
// A template knows the dict by a name of its own, such as master for kubernetes:master.
func namePillarPath(pillar *value.Dict, err error) {
	missing, isMissing := errors.AsType[*value.Undefined](err)
	fault, isLocated := innermostFault(err)
	if !isMissing || !isLocated || fault.Err != error(missing) { //nolint:errorlint // it must be the fault itself
		return
	}
	owner, isDict := missing.Owner.(*value.Dict)
	if !isDict || missing.Hint != "" {
		return
	}
	if owner == pillar && pillar.Unwatched().Len() == 0 {
		fault.Err = fmt.Errorf("%w (pillar has no %s: it is empty)", missing, value.Str(missing.Name))
		return
	}
	search := originSearch{owner: owner.Unwatched(), seen: map[*value.Dict]bool{}}
	if owner == pillar {
		search.found = true
	} else {
		search.visit("", pillar, owner)
	}
	if search.found {
		fault.Err = fmt.Errorf("%w (pillar has no %s%s)", missing, search.path, value.Str(missing.Name))
	}
}

func innermostFault(err error) (fault *diag.Error, found bool) {
	for {
		inner, ok := errors.AsType[*diag.Error](err)
		if !ok {
			return fault, fault != nil
		}
		fault, err = inner, inner.Err
	}
}

// originSearch looks for the part of pillar that a dict is, or that was merged over defaults to make it.
type originSearch struct {
	owner *value.Dict
	seen  map[*value.Dict]bool // YAML's aliases may make a cycle

	found bool
	path  string // ends in a colon
	score int
}

func (s *originSearch) visit(path string, parent, identity *value.Dict) {
	for key, member := range parent.Unwatched().All() {
		part, isDict := member.(*value.Dict)
		if !isDict || s.seen[part] {
			continue
		}
		s.seen[part] = true
		partPath := path + value.Str(key) + ":"
		score := s.sharedKeys(part.Unwatched())
		if part == identity {
			score = identity.Len() + 1 // more than any copy can share
		}
		if score > s.score {
			s.found, s.path, s.score = true, partPath, score
		}
		s.visit(partPath, part, identity)
	}
}

// sharedKeys counts the keys of part, if the owner has them all with the same plain values. Otherwise it is 0.
func (s *originSearch) sharedKeys(part *value.Dict) int {
	for key, member := range part.All() {
		own, has := s.owner.Lookup(key)
		switch member.(type) {
		case *value.Dict, *value.List: // a merge may have added to these
		default:
			has = has && value.Equal(own, member)
		}
		if !has {
			return 0
		}
	}
	return part.Len()
}
