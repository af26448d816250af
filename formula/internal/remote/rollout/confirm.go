package rollout

import (
	"context"
	"fmt"
	"sync"

	"formula/formula/internal/remote/roster"
	"formula/formula/internal/result"
	"formula/states"
)

// confirmer answers a host that waits to hear that it can still be reached.
type confirmer struct {
	*Rollout
	host *roster.Host

	working sync.WaitGroup
	giveUp  context.CancelFunc
	ctx     context.Context
	err     error
}

func (r *Rollout) newConfirmer(host *roster.Host) *confirmer {
	c := &confirmer{Rollout: r, host: host}
	// A run that was interrupted is confirmed too: Ctrl-C is no lock-out.
	c.ctx, c.giveUp = context.WithCancel(context.Background())
	return c
}

func (c *confirmer) hear(event states.Event) {
	waiting, ok := event.(result.AwaitsConfirmation)
	if !ok {
		return
	}
	c.working.Go(func() {
		ctx, cancel := context.WithTimeout(c.ctx, c.ConfirmWithin)
		defer cancel()
		c.err = c.Fleet.Confirm(ctx, c.host, waiting.ID)
	})
}

// explain adds to a failed host's result why it was not confirmed. Call it once the host's run has ended.
func (c *confirmer) explain(done *result.Host) {
	if done.Status != result.HostFailed {
		c.working.Wait()
	}
	c.giveUp()
	c.working.Wait()
	if done.Err != nil && done.Returns != nil && c.ConfirmWithin > 0 && !c.Test {
		done.Err = fmt.Errorf("%w\nA run that is not confirmed within %v undoes itself", done.Err, c.ConfirmWithin)
	}
	if c.err == nil || done.Returns == nil {
		return
	}
	for _, tag := range done.Returns.Names() {
		if state := done.Returns.Child(tag); result.IsUndo(tag) {
			state.Set("comment", "A new login failed: "+c.err.Error()+"\n"+state.Text("comment"))
		}
	}
}
