package git

import (
	"maps"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func (s *syncing) planBare() states.Plan {
	predicted := steps{"Bare repository at " + s.Target + " would be fetched"}
	plan := states.Settled("%s", predicted.after(s.upToDate(), wouldBeMade))
	plan.Apply = s.applying(s.fetchBare)
	return plan
}

func (s *syncing) fetchBare(w host.Writer) error {
	head := s.repo.commit("HEAD")
	before, err := s.repo.refs()
	if err != nil {
		return err
	}
	if err := s.pointRemote(w, s.repo.address(s.Remote)); err != nil {
		return err
	}
	if _, err := s.fetch(w); err != nil {
		return err
	}
	if !s.Mirror {
		// A bare clone's branches follow nothing. Status 1 is for those that were pushed to, which keep their commits.
		exit, err := s.repo.try(w.Run, nil, "fetch", ".", remotePrefix+s.Remote+"/*:"+branchPrefix+"*")
		if err != nil || exit.Code > 1 {
			return failure(exit, err)
		}
	}
	after, err := s.repo.refs()
	moved := slices.DeleteFunc(slices.Sorted(maps.Keys(after)), func(name string) bool {
		return after[name] == before[name] || strings.HasPrefix(name, remotePrefix)
	})
	if len(moved) == 0 {
		s.done.add("Bare repository at %s was fetched", s.Target)
		return err
	}
	s.done.add("Bare repository at %s was fetched, resulting in updated refs", s.Target)
	if s.repo.commit("HEAD") == head { // or else the new revision is the change
		s.changes.Set("updated refs", value.ListOf(moved))
	}
	return err
}
