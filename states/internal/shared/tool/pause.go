package tool

import (
	"context"
	"time"

	"formula/states"
)

// Pause waits for some seconds, or until the run is interrupted.
func Pause(env *states.Env, seconds float64) error {
	select {
	case <-time.After(time.Duration(seconds * float64(time.Second))):
		return nil
	case <-env.Context.Done():
		return context.Cause(env.Context)
	}
}
