// Package children lets a program wait for the processes that its runs keep beside them, such as Python.
// Each is told to end when its run's context does, and may then still have files to flush.
package children

import (
	"context"
	"sync"
)

type groupKey struct{}

// Track returns a context for runs. Once that has ended, wait returns when their side processes have.
func Track(ctx context.Context) (_ context.Context, wait func()) {
	group := new(sync.WaitGroup)
	return context.WithValue(ctx, groupKey{}, group), group.Wait
}

// Add counts a side process until ended is called.
func Add(ctx context.Context) (ended func()) {
	group, isTracked := ctx.Value(groupKey{}).(*sync.WaitGroup)
	if !isTracked {
		return func() {}
	}
	group.Add(1)
	return group.Done
}
