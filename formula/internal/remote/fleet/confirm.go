package fleet

import (
	"context"
	"errors"
	"time"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/history"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/wire"
	"formula/jinja/value"
	"formula/states"
)

// describeRollout gives what every host's history says of this command: one ID, the person and the tree's commit.
func describeRollout(env *states.Env) *value.Dict {
	return value.NewDict("id", history.NewID(), "user", engine.UserOf(env), "commit", engine.CommitOf(env))
}

// RunID is the ID that this command's runs have in the hosts' histories.
func (f *Fleet) RunID() string { return f.rollout.Text("id") }

// WithoutPillar returns the visit for a job that needs none, which spares compiling it.
func (v Visit) WithoutPillar() Visit {
	v.purpose = forGrains
	return v
}

// confirmPause is the rest between two logins to a host whose sshd may be restarting.
const confirmPause = 500 * time.Millisecond

// Confirm logs in to a host afresh, and tells the run that waits there to keep its changes. It tries until ctx ends.
func (f *Fleet) Confirm(ctx context.Context, target *roster.Host, run string) error {
	afresh := *target // the pool knows no link to this copy
	// A connection that ssh shares would let us in through a door that is now shut. For ssh, the first value counts.
	afresh.SSHOptions = append([]string{"ControlPath=none"}, target.SSHOptions...)
	job := Job{Function: "history.confirm", Args: value.Positional(run)}
	var last error
	for {
		err := f.Call(ctx, &afresh, Visit{Last: true}.WithoutPillar(), job).Err
		if _, refused := errors.AsType[*wire.Error](err); err == nil || refused {
			return err
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return last
		case <-time.After(confirmPause):
		}
	}
}
