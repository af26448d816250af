// Package states is the contract between the engine and what can be asked of a host or done to it:
// the environment of a call, states and their plans, execution functions, and the registry of both.
// Import formula/states/builtin to fill the registry.
package states

import (
	"context"
	"log/slog"

	"formula/jinja/value"
	"formula/states/host"
)

// Env is all that a state or function may use. Nothing is process-wide, so many runs can share a process.
// To change a field for one call, change a copy.
type Env struct {
	Context context.Context // ends on Ctrl-C or SIGTERM
	Host    host.Reader     // a plan and an action are handed the writing half
	Log     *slog.Logger    // never give it pillar, or text that may hold some

	// These three are refreshed in place, so copies of an Env keep seeing the same data.
	Opts   *value.Dict // the minion configuration, with Salt's defaults
	Grains *value.Dict
	Pillar *value.Dict
	// PillarRequest is what Pillar was compiled from, so that a refresh keeps pillar= and pillarenv=.
	PillarRequest PillarRequest

	Saltenv string        // of the SLS being rendered or the state being run; "base" otherwise
	Test    bool          // states are predicted, not applied
	Chunk   *value.Dict   // the low state being run, with __id__, __sls__ and its requisites; nil outside a state
	Chunks  []*value.Dict // every low state of the run, for a state that looks at those it requires
	// Requisites returns the states that any requisite ties to Chunk, however it is written. It is nil outside a run.
	Requisites func() []Tie
	// Peers returns the states of Chunk's module that have yet to run, so that one command can serve many.
	// It is nil outside a run, and for a parallel state.
	Peers  func() []Peer
	Caller Caller // who calls functions with this Env

	Modules  Modules
	Renderer Renderer
	Files    FileServer
	Sources  Sources
	Run      *Run
	Recorder Recorder // nil if the run keeps no history
}

// Tie is a state at the other end of a requisite.
type Tie struct {
	Low     *value.Dict // not to be changed
	IsNamed bool        // the running state has the requisite, once each _in is turned round
}

// Peer is a later state of the run.
type Peer struct {
	Low   *value.Dict // not to be changed
	IsDue bool        // no guard or requisite can keep it from running, and it waits for nothing but its turn
}

// Caller says where a function's call was written. Commands get a shell, or are cached, according to it.
type Caller int

// The callers.
const (
	FromState       Caller = iota // a state, a guard or another function
	FromTemplate                  // a template
	FromCommandLine               // the function named on the command line
)

// CalledFrom returns a copy for that caller.
func (e *Env) CalledFrom(caller Caller) *Env {
	derived := *e
	derived.Caller = caller
	return &derived
}

// Cache returns where downloads, temporary files and the package index are kept. A check may write to it.
func (e *Env) Cache() host.Cache { return host.NewCache(e.Host, e.Opts.Text("cachedir")) }

// Writer opens the writing half of the door. It is for the engine: a plan or an action is handed one.
func (e *Env) Writer() host.Writer {
	w := host.NewWriter(e.Host)
	if e.Recorder != nil {
		w = e.Recorder.Watch(e, w)
	}
	return host.Intercept(w, func(_ host.Change, proceed func() error) error {
		defer e.Run.HostChanged()
		return proceed()
	})
}

// Call calls an execution function by name.
func (e *Env) Call(name string, args value.Args) (any, error) {
	function, err := e.Modules.Function(e, name)
	if err != nil {
		return nil, err
	}
	return function.Call(e, args)
}

// WithTest returns a copy in or out of test mode, whose opts say the same to templates.
func (e *Env) WithTest(test bool) *Env {
	if test == e.Test {
		return e
	}
	derived := *e
	derived.Test, derived.Opts = test, e.Opts.Copy()
	derived.Opts.Set("test", test)
	return &derived
}

// Recorder keeps what a run changes, so that it can be taken back.
type Recorder interface {
	// Applying is called before the plan of env's state is applied, and done after it.
	Applying(env *Env) (done func(Result))
	// Watch returns a writer that records each change, if env's state is being applied.
	Watch(env *Env, w host.Writer) host.Writer
}

// Modules finds functions and states: the registry's, a formula's own, and a calling Salt's.
type Modules interface {
	// Function and State return a *NotFoundError for an unknown name.
	Function(env *Env, name string) (*Function, error)
	State(env *Env, name string) (*State, error)
	FunctionNames(env *Env) []string
	StateNames(env *Env) []string
	// Sync loads the file roots' own modules and grains, as saltutil.sync_* and a highstate do.
	// It returns their names by kind ("modules", "states", "grains"). Given no kinds, it does all.
	Sync(env *Env, kinds ...string) (*value.Dict, error)
}

// Sources reads pillar and grains afresh.
type Sources interface {
	// Pillar compiles pillar for env's grains. On an error it also returns what did compile, with "_errors".
	Pillar(env *Env, request PillarRequest) (*value.Dict, error)
	// RefreshGrains reloads env.Grains in place.
	RefreshGrains(env *Env) error
}

// PillarRequest says which pillar to compile. The zero value is the configured one.
type PillarRequest struct {
	Pillarenv string
	Saltenv   string
	Override  *value.Dict // pillar=, merged over the rest
}
