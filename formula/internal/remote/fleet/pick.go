package fleet

import (
	"context"
	"fmt"

	"formula/formula/internal/remote/roster"
)

// Selection is what a target picks.
type Selection struct {
	// Hosts are in the roster's order. They include the Unasked, which must never pass for hosts that do not match.
	Hosts roster.Roster
	// Unasked says why a host could not tell the grains or the pillar that the target is about.
	Unasked map[*roster.Host]error
}

// Pick finds the hosts of a target. It logs in only to those whose own facts decide it.
func (f *Fleet) Pick(ctx context.Context, target *roster.Target) (*Selection, error) {
	return f.pick(ctx, target, forJob)
}

// pick compiles pillar, if the target needs it, as for that purpose.
func (f *Fleet) pick(ctx context.Context, target *roster.Target, why purpose) (*Selection, error) {
	matches := map[*roster.Host]bool{}
	var undecided roster.Roster
	for _, host := range f.Roster {
		matched, decided, err := target.Decide(host.ID, roster.Facts{Grains: f.GivenGrains(host)})
		if err != nil {
			return nil, err
		}
		matches[host] = matched
		if !decided {
			undecided = append(undecided, host)
		}
	}
	if !target.ReadsPillar() {
		why = forGrains
	}
	type verdict struct {
		matched bool
		err     error
	}
	selection := &Selection{Unasked: map[*roster.Host]error{}}
	for host, verdict := range Each(f.MaxProcs, undecided, func(host *roster.Host) verdict {
		matched, err := f.matches(ctx, host, target, why)
		return verdict{matched, err}
	}) {
		matches[host] = verdict.matched || verdict.err != nil
		if verdict.err != nil {
			selection.Unasked[host] = fmt.Errorf("cannot tell whether the target picks it: %w", verdict.err)
		}
	}
	for _, host := range f.Roster {
		if matches[host] {
			selection.Hosts = append(selection.Hosts, host)
		}
	}
	return selection, context.Cause(ctx)
}

func (f *Fleet) matches(ctx context.Context, host *roster.Host, target *roster.Target, why purpose) (bool, error) {
	s, err := f.Start(ctx, host, Visit{purpose: why})
	if err != nil {
		return false, err
	}
	defer s.End()
	pillar := s.pillar.Load()
	if pillar.Has("_errors") {
		return false, errBadPillar
	}
	matched, _, err := target.Decide(host.ID, roster.Facts{Grains: s.Grains(), Pillar: pillar, Complete: true})
	return matched, err
}
