// Package python runs a formula's own modules, states, grains and templates in one side process of the host's python3.
// The process starts at the first call that needs it. Its code is in lib; docs/python.md describes what it offers.
package python

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// Runtime is the Python of one run. It is safe for parallel states.
type Runtime struct {
	// HandsBack is set, before any call, if a calling Salt runs _modules and _states. Templates here then call those.
	HandsBack bool

	bound sync.Once
	ctx   context.Context
	files states.FileServer

	folders sync.Map // Kind -> func() (*folder, error)
	warned  sync.Map
	// hasObjects is set once a template holds an object of Python's, which any later call may pass back.
	hasObjects atomic.Bool

	starting sync.Mutex
	process  *process
}

// Of returns the Runtime of env's run. The first env that it is given supplies the file roots and the lifetime.
func Of(env *states.Env) *Runtime {
	r := states.Kept[Runtime](env.Run)
	r.bound.Do(func() { r.ctx, r.files = env.Context, env.Files })
	return r
}

// running starts Python if need be, which it also does after a crash.
func (r *Runtime) running(env *states.Env) (*process, error) {
	r.starting.Lock()
	defer r.starting.Unlock()
	if r.process == nil || r.process.hasEnded() {
		started, err := start(r.ctx, env, r.handlers)
		if err != nil {
			return nil, err
		}
		r.process = started
	}
	return r.process, nil
}

// exception is one that the formula's Python raised.
type exception struct {
	message string
	lacking bool // it asked for a part of Salt that formula does not have
}

func (e *exception) Error() string { return e.message }

// request has Python do something with the file at path, which every error names.
func (r *Runtime) request(env *states.Env, path, method string, params *value.Dict) (any, error) {
	if r.hasObjects.Load() {
		params.Set("handles", true)
		for _, key := range []string{"args", "kwargs"} {
			params.Set(key, withHandles(&value.Walk{}, params.Get(key)))
		}
	}
	var reply *value.Dict
	p, err := r.running(env)
	if err == nil {
		reply, err = p.call(env, method, params)
	}
	if err != nil {
		return nil, &diag.Error{Position: diag.Position{File: path}, Err: err}
	}
	if fault := reply.Child("fault"); fault != nil {
		return nil, locate(path, fault)
	}
	if reply.Flag("marked") {
		return origin{r, env, path}.revive(reply.Get("value")), nil
	}
	return reply.Get("value"), nil
}

// mostFrames keeps the traceback of a runaway recursion short.
const mostFrames = 10

func locate(path string, fault *value.Dict) error {
	located := &diag.Error{Position: diag.Position{File: path}, Err: &exception{fault.Text("message"), fault.Flag("lacking")}}
	frames := value.OneOrMany(fault.Get("frames"))
	for i, frame := range frames[:min(len(frames), mostFrames)] {
		fields := value.OneOrMany(frame)
		at := diag.Position{File: value.Str(fields[0])}
		at.Line, _ = value.AsInt(fields[1])
		if i == 0 {
			located.Position, located.Source = at, value.Str(fields[2])
		} else {
			located.Chain = append(located.Chain, at)
		}
	}
	return located
}

// isFormulasFault says whether err would have come up under Salt too.
func isFormulasFault(err error) bool {
	raised, ok := errors.AsType[*exception](err)
	return ok && !raised.lacking
}

func (r *Runtime) warnOnce(env *states.Env, text string) {
	if _, repeated := r.warned.LoadOrStore(text, true); !repeated {
		env.Log.Warn(text)
	}
}

// Render returns what the run function of a Python template gives. Variables join salt, grains, pillar and opts.
func (r *Runtime) Render(env *states.Env, path, source string, variables *value.Dict) (any, error) {
	defer env.Run.HostChanged()
	return r.request(env, path, "render", value.NewDict("path", path, "source", value.Bytes(source), "variables", variables))
}
