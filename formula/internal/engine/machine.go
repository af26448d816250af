package engine

import (
	"context"
	"io"

	"formula/formula/internal/engine/lock"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// templateHost is the ambient.Machine through which filters read the host.
type templateHost struct {
	host.Reader
	env *states.Env
}

func (h templateHost) Query(args value.Args) (any, error) {
	return h.env.CalledFrom(states.FromTemplate).Call("http.query", args)
}

func (h templateHost) Open(path string) (io.ReadCloser, error) { return h.Reader.Open(path) }

func (h templateHost) UserID(name string) (int, bool) {
	user, err := h.LookupUser(name)
	return user.UID, err == nil && user.Name == name // LookupUser would take a number too
}

// machineLocker returns the Locker of a run that changes this machine.
func machineLocker(env *states.Env, owner int) func(context.Context) (func(), error) {
	return func(ctx context.Context) (func(), error) {
		return lock.Take(ctx, lock.Options{
			Owner:     owner,
			SaltCache: env.Opts.Text("cachedir"),
			HasSalt:   env.Host.Which("salt-minion") != "",
			Waiting: func(holder string) {
				env.Log.Warn("Waiting for " + holder + " to finish")
				env.Run.Send(result.Waiting{For: holder})
				env.Run.HostChanged() // that run is changing what we have learnt of the host
			},
		})
	}
}
