package rollout

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"formula/formula/internal/engine"
	"formula/formula/internal/problem"
	"formula/formula/internal/remote/fleet"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
)

// applyTo is all that a rollout does on one host: its states, and then the check of their effect.
func (r *Rollout) applyTo(whole context.Context, host *roster.Host) *result.Host {
	if whole.Err() != nil {
		return untouched(host)
	}
	ctx, cancel := r.withTimeout(whole)
	defer cancel()
	seen := &follower{next: r.Watcher.HostStarted(host.ID), confirmer: r.newConfirmer(host), finished: value.NewDict()}
	defer seen.confirmer.giveUp()
	session, err := r.Fleet.Start(ctx, host, r.visit(seen))
	if err != nil && whole.Err() != nil {
		return untouched(host)
	}
	if err != nil {
		return NotStarted(host, err)
	}
	defer session.End()

	seen.hear(result.Rendering{})
	outcome := session.Mask(session.Call(r.Job))
	if !outcome.Started && whole.Err() != nil {
		return untouched(host)
	}
	done := r.judge(ctx, outcome, seen)
	seen.confirmer.explain(done)
	return done
}

func (r *Rollout) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("stopped by --timeout, after %v", r.Timeout))
}

func (r *Rollout) visit(seen *follower) fleet.Visit {
	settings := r.Settings.Copy()
	if r.Test {
		settings.Set("test", true)
	}
	// The host does these itself, so that it needs no controller to take a bad run back.
	if r.Verify != "" {
		settings.Set("verify_command", r.Verify)
	}
	if r.ConfirmWithin > 0 && !r.Test {
		settings.Set("confirm_within", r.ConfirmWithin.Seconds())
	}
	return fleet.Visit{Listen: seen.hear, Last: !r.KeepConnections, Settings: settings, Grace: r.ConfirmWithin}
}

func untouched(host *roster.Host) *result.Host {
	return &result.Host{ID: host.ID, Status: result.HostUntouched}
}

// NotStarted is the result of a host on which no run could be opened.
func NotStarted(host *roster.Host, err error) *result.Host {
	status := result.HostFailed
	if fleet.IsSilence(err) {
		status = result.HostUnreachable
	}
	return &result.Host{ID: host.ID, Status: status, Err: err}
}

// judge reads what a state function returned.
func (r *Rollout) judge(ctx context.Context, outcome fleet.Outcome, seen *follower) *result.Host {
	id := outcome.Host.ID
	failed := &result.Host{ID: id, Status: result.HostFailed}
	returns, isDict := outcome.Return.(*value.Dict)
	switch {
	case outcome.Err != nil:
		failed.Returns = seen.soFar()
		failed.Err = outcome.Err
	case !isDict:
		failed.Err = errors.New(strings.Join(value.Strs(value.OneOrMany(outcome.Return)), "\n"))
	case returns.Has(engine.NoStatesTag):
		failed.Err = engine.NothingToRun(problem.NoMatch, id)
	case outcome.Retcode != 0 && ctx.Err() != nil: // it stopped between two states, so none need have failed
		failed.Returns = returns
		failed.Err = context.Cause(ctx)
	default:
		return result.NewHost(id, returns, r.Test)
	}
	return failed
}

// follower keeps the results of a host's states as they come, which is all there is if the host then dies.
type follower struct {
	next      func(states.Event) // may be nil
	confirmer *confirmer

	mutex    sync.Mutex
	finished *value.Dict
	began    bool
}

func (f *follower) hear(event states.Event) {
	f.mutex.Lock()
	switch event := event.(type) {
	case result.StateStarted:
		f.began = true
	case result.StateFinished:
		f.finished.Set(event.Tag, event.Return)
	}
	f.mutex.Unlock()
	f.confirmer.hear(event)
	if f.next != nil {
		f.next(event)
	}
}

// soFar returns nil if no state has begun.
func (f *follower) soFar() *value.Dict {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if !f.began {
		return nil
	}
	return f.finished.Copy()
}
