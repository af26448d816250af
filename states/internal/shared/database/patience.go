package database

import (
	"sync/atomic"
	"time"

	"formula/states"
)

// slowFailure is how long a failure must have taken to be remembered. Quick ones cost nothing to meet again.
const slowFailure = ConnectLimit - time.Second

// failureLife is how long one is remembered, so that a state's retry does reach the server again.
const failureLife = 5 * time.Second

type failure struct {
	err error
	at  time.Time
}

type failureOf struct{ server any }

// Patiently asks a server something. If the server has just kept the run waiting and then failed, it gives that error
// again at once, so that fifty states do not wait for it in turn. The server is any comparable value.
func Patiently[T any](env *states.Env, server any, ask func() (T, error)) (T, error) {
	last, _ := states.Fact(env.Run, failureOf{server}, func() (*atomic.Pointer[failure], error) {
		return new(atomic.Pointer[failure]), nil
	})
	if known := last.Load(); known != nil && time.Since(known.at) < failureLife {
		var nothing T
		return nothing, known.err
	}
	start := time.Now()
	answer, err := ask()
	if err != nil && time.Since(start) > slowFailure {
		last.Store(&failure{err, time.Now()})
	}
	return answer, err
}
