package statemod

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"formula/formula/internal/wire"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type requestArgs struct {
	Mods  any
	Name  string      `default:"default"`
	Extra *value.Dict `arg:",extra"`
}

type requestName struct{ Name string }

type runRequestArgs struct {
	Name  string      `default:"default"`
	Extra *value.Dict `arg:",extra"`
}

func init() {
	states.RegisterAction("state.request",
		"Previews a run as state.test does, and keeps it for state.run_request.", request).Outputter = highstate
	states.RegisterAction("state.run_request", "Applies a run that state.request kept.", runRequest).Outputter = highstate
	states.RegisterFunction("state.check_request", "Returns the runs that state.request kept, or one.", checkRequest)
	states.RegisterAction("state.clear_request", "Forgets the runs that state.request kept, or one.", clearRequest)
}

// requestsPath is Salt's file, in its format, so that either program can run what the other was asked for.
func requestsPath(env *states.Env) string {
	return filepath.Join(env.Opts.Text("cachedir"), "req_state.p")
}

func readRequests(env *states.Env) (*value.Dict, error) {
	content, err := env.Host.ReadFile(requestsPath(env))
	if errors.Is(err, fs.ErrNotExist) {
		return value.NewDict(), nil
	}
	if err != nil {
		return nil, err
	}
	decoded, err := wire.Decode(content)
	requests, isDict := decoded.(*value.Dict)
	if err != nil || !isDict {
		return nil, fmt.Errorf("%s is damaged; state.clear_request removes it", requestsPath(env))
	}
	return requests, nil
}

// writeRequests keeps the file private, since a request may hold pillar.
func writeRequests(env *states.Env, w host.Writer, requests *value.Dict) error {
	path := requestsPath(env)
	if requests.Len() == 0 {
		if err := w.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	content, err := wire.Encode(requests, false)
	if err != nil {
		return err
	}
	if err := w.MakeDirs(filepath.Dir(path), host.Attributes{}); err != nil {
		return err
	}
	return w.WriteFile(path, bytes.NewReader(content), host.Attributes{Mode: new(fs.FileMode(0o600))})
}

func request(env *states.Env, w host.Writer, args *requestArgs) (any, error) {
	requests, err := readRequests(env)
	if err != nil {
		return nil, err
	}
	args.Extra.Set("test", true)
	preview, err := env.Call("state.apply", value.Args{Positional: []any{args.Mods}, Keywords: args.Extra})
	if err != nil {
		return nil, err
	}
	requests.Set(args.Name, value.NewDict("test_run", preview, "mods", args.Mods, "kwargs", args.Extra))
	return preview, writeRequests(env, w, requests)
}

// runRequest forgets only the request that it ran, and none in test mode.
func runRequest(env *states.Env, w host.Writer, args *runRequestArgs) (any, error) {
	requests, err := readRequests(env)
	if err != nil || !requests.Has(args.Name) {
		return value.NewDict(), err
	}
	kept := requests.Child(args.Name)
	keywords := kept.Child("kwargs").Copy()
	keywords.Delete("test")
	keywords.Update(args.Extra)
	returned, err := env.Call("state.apply", value.Args{Positional: []any{kept.Get("mods")}, Keywords: keywords})
	if err != nil || env.Test || keywords.Flag("test") {
		return returned, err
	}
	requests.Delete(args.Name)
	return returned, writeRequests(env, w, requests)
}

func checkRequest(env *states.Env, args *requestName) (any, error) {
	requests, err := readRequests(env)
	if err != nil || args.Name == "" {
		return requests, err
	}
	return requests.Child(args.Name).Copy(), nil
}

func clearRequest(env *states.Env, w host.Writer, args *requestName) (any, error) {
	if args.Name == "" {
		return true, writeRequests(env, w, nil)
	}
	requests, err := readRequests(env)
	if err != nil {
		return nil, err
	}
	if _, found := requests.Delete(args.Name); !found {
		return requests.Len() == 0, nil
	}
	return true, writeRequests(env, w, requests)
}
