// Package rollout applies states to many hosts in waves, and stops when too many of them fail.
package rollout

import (
	"context"
	"fmt"
	"time"

	"formula/formula/internal/remote/fleet"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
)

// Rollout says what to apply, and how carefully.
type Rollout struct {
	Fleet *fleet.Fleet
	Job   fleet.Job // a state function
	Test  bool
	// Settings are laid over each host's.
	Settings *value.Dict

	Batch     []Size // none for a single wave
	MaxFail   Size
	BatchWait time.Duration
	// Verify is a shell command that fails a host whose states succeeded. Test mode leaves it out.
	Verify string
	// ConfirmWithin, unless it is 0, has a host undo its run if a new login to it does not succeed in that time.
	ConfirmWithin time.Duration
	// Timeout, unless it is 0, stops and fails a host that takes longer.
	Timeout time.Duration
	// KeepConnections is for a preview that the real run will follow.
	KeepConnections bool

	Watcher Watcher
}

// Watcher follows a rollout.
type Watcher interface {
	WaveStarted(number, waves int, hosts roster.Roster)
	// HostStarted returns the listener of the host's run, or nil. It is called for several hosts at once.
	HostStarted(id string) func(states.Event)
	HostFinished(host *result.Host)
}

// Run takes the hosts in their order. If ctx ends, it stops those that are running, and starts no more.
func (r *Rollout) Run(ctx context.Context, selection *fleet.Selection) *result.Rollout {
	done := map[*roster.Host]*result.Host{}
	whole := &result.Rollout{Test: r.Test, ID: r.Fleet.RunID()}
	allowed := r.MaxFail.Of(len(selection.Hosts))
	failures := 0
	all := waves(selection.Hosts, r.Batch)
	for i, wave := range all {
		if failures > allowed {
			whole.Stopped = fmt.Sprintf("Stopped after wave %d of %d: %d failed or could not be reached, "+
				"and --max-fail allows %d.", i, len(all), failures, allowed)
			break
		}
		if i > 0 && !r.Test {
			fleet.Rest(ctx, r.BatchWait)
		}
		if ctx.Err() != nil {
			break
		}
		r.Watcher.WaveStarted(i+1, len(all), wave)
		for host, outcome := range fleet.Each(r.Fleet.MaxProcs, wave, func(host *roster.Host) *result.Host {
			if err := selection.Unasked[host]; err != nil {
				return NotStarted(host, err)
			}
			return r.applyTo(ctx, host)
		}) {
			done[host] = outcome
			if outcome.Status == result.HostFailed || outcome.Status == result.HostUnreachable {
				failures++
			}
			r.Watcher.HostFinished(outcome)
		}
	}
	if ctx.Err() != nil {
		whole.Stopped = fmt.Sprintf("The rollout was %v.", context.Cause(ctx))
	}
	for _, host := range selection.Hosts {
		outcome := done[host]
		if err := selection.Unasked[host]; err != nil {
			outcome = NotStarted(host, err)
		} else if outcome == nil {
			outcome = untouched(host)
		}
		whole.Hosts = append(whole.Hosts, outcome)
	}
	return whole
}
