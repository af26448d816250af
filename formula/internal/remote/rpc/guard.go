package rpc

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
)

var errClientSilent = errors.New("the controller stopped answering")

// guardAgainstLockOut serves a run that must undo itself unless it is confirmed. A state may cut the connection
// without closing it, as a firewall rule does, and the run must not then wait for ever for a file.
func (s *server) guardAgainstLockOut(ctx context.Context, run *states.Run, within time.Duration) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // a terminal that goes may send several
	s.peer.MayStall.Store(true)
	ctx, stop := context.WithCancel(ctx)
	run.Listen(func(event states.Event) {
		if _, ok := event.(result.AwaitsConfirmation); ok { // it now keeps its own time
			stop()
		}
	})
	go func() {
		for ctx.Err() == nil {
			silence := time.AfterFunc(within, func() { s.peer.Abandon(errClientSilent) })
			_, _ = s.peer.Call(ctx, "ping", nil) // any answer will do, a refusal too
			silence.Stop()
			select {
			case <-ctx.Done():
			case <-time.After(min(within, time.Second)):
			}
		}
	}()
}

// takeSecrets hears which values of the pillar the client decrypted, so that the history keeps none of them.
func (s *server) takeSecrets(_ context.Context, params *value.Dict) (any, error) {
	if env := s.env.Load(); env != nil {
		env.Run.AddSecret(params.Get("values"))
	}
	return nil, nil
}
