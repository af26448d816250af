package states

import (
	"context"
	"sync"
	"sync/atomic"

	"formula/jinja/value"
)

// Run is what the calls of one run share. The zero value is ready, and safe for parallel states.
type Run struct {
	// Timed makes the run send WorkStarted and WorkFinished, which cost too much to send always.
	Timed bool
	// TraceOrigins makes rendered data carry its source positions (value.Dict.Origin).
	TraceOrigins bool
	// Mine, if set, answers mine.get with a function's result on each host that a target matches.
	Mine func(target, function, targetType string) (*value.Dict, error)
	// Runner, if set, answers saltutil.runner as a master's runner of that name would.
	Runner func(name string, args value.Args) (any, error)
	// Interfaces, if set, stands for the host's network interfaces, as network.interfaces describes them.
	Interfaces *value.Dict

	// Locker, if set, waits until no other run is changing the machine, and keeps others out until release.
	Locker func(ctx context.Context) (release func(), err error)

	listeners []func(Event)
	locks     atomic.Int64
	retcode   atomic.Int64
	kept      sync.Map
	facts     atomic.Pointer[sync.Map]
}

// SetRetcode sets the status that salt-call reports under --retcode-passthrough.
func (r *Run) SetRetcode(code int) { r.retcode.Store(int64(code)) }

// Retcode returns the last status set.
func (r *Run) Retcode() int { return int(r.retcode.Load()) }

// Lock is called before states are applied. A state that runs more states may call it again.
func (r *Run) Lock(ctx context.Context) (release func(), err error) {
	unlock := func() {}
	if r.locks.Add(1) == 1 && r.Locker != nil {
		unlock, err = r.Locker(ctx)
		if err != nil {
			r.locks.Add(-1)
			return nil, err
		}
	}
	return func() {
		unlock()
		r.locks.Add(-1)
	}, nil
}

// HostChanged forgets every Fact. The writer calls it after each change. The engine calls it after code that changes
// the host without the writer, such as a formula's Python.
func (r *Run) HostChanged() { r.facts.Store(nil) }

// knownFacts returns the facts learnt since the last change.
func (r *Run) knownFacts() *sync.Map {
	for {
		if facts := r.facts.Load(); facts != nil {
			return facts
		}
		r.facts.CompareAndSwap(nil, new(sync.Map))
	}
}

// Kept returns the run's one *T, which is zero at first use. A package keeps its own per-run data in it.
func Kept[T any](r *Run) *T {
	key := (*T)(nil)
	kept, ok := r.kept.Load(key)
	if !ok {
		kept, _ = r.kept.LoadOrStore(key, new(T))
	}
	return kept.(*T)
}

// Fact returns what ask said about the host, asking again only after HostChanged. Errors are not remembered.
// The key is comparable, and of a type of the caller's own.
func Fact[T any](r *Run, key any, ask func() (T, error)) (T, error) {
	// If a parallel state changes the host while we ask, the answer goes into a map that is no longer in use.
	facts := r.knownFacts()
	if known, ok := facts.Load(key); ok {
		return known.(T), nil
	}
	answer, err := ask()
	if err == nil {
		facts.Store(key, answer)
	}
	return answer, err
}
