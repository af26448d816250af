// Package handback gives a Salt the functions and states that formula lacks. That Salt has either started the run,
// or is started by it under with_salt. docs/protocol.md describes the calls.
package handback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"formula/formula/internal/engine/saltnames"
	"formula/formula/internal/input/top"
	"formula/jinja/value"
	"formula/states"
)

// Client is the Salt.
type Client interface {
	Call(ctx context.Context, method string, params *value.Dict) (any, error)
}

// The kinds of module.
const (
	functionKind = "function"
	stateKind    = "state"
)

// minionModules act on the minion process or its master, which only the client can reach.
// Its master may issue the tokens of sdb and vault.
var minionModules = []string{"event", "mine", "salt", "saltutil", "sdb", "vault"}

// Modules is a states.Modules over formula's own and a client.
type Modules struct {
	client Client
	// own finds what formula runs itself. It is nil under a calling Salt, which runs the site's Python.
	own      states.Modules
	provided []string // modules whose provider the settings choose

	mutex sync.Mutex
	known *catalogue

	shared sharedData
	record record
}

// catalogue is what the client has said of its modules since it last synced them.
type catalogue struct {
	once    sync.Once
	custom  *value.Dict // kind -> names of modules
	fault   error
	entries sync.Map // query -> *value.Dict
	names   sync.Map // kind -> []string
}

type query struct{ kind, name string }

// New leaves to the client the modules that the settings give another provider.
// pillarsCompiled grows whenever a pillar may have been refreshed in place.
func New(client Client, settings *value.Dict, pillarsCompiled func() int64) *Modules {
	m := &Modules{
		client: client, known: &catalogue{}, shared: sharedData{pillarsCompiled: pillarsCompiled},
		provided: settings.Child("providers").Names(),
	}
	return m
}

// WithSalt returns modules that ask the Salt at program for what env's lack. It starts when it is first asked.
func WithSalt(env *states.Env, program string, pillarsCompiled func() int64) *Modules {
	m := New(&installedSalt{program: program, env: env}, env.Opts, pillarsCompiled)
	m.own = env.Modules
	return m
}

// Start has the Salt of WithSalt start now, so that a run learns beforehand whether it can.
func (m *Modules) Start() error {
	if salt, ok := m.client.(*installedSalt); ok {
		return salt.ready()
	}
	return nil
}

func (m *Modules) catalogue() *catalogue {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.known
}

func (m *Modules) forget() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.known = &catalogue{}
}

// ask waits for the answer even when the run is stopped: what the client has begun, it reports.
func (m *Modules) ask(env *states.Env, method string, params *value.Dict) (*value.Dict, error) {
	answer, err := m.client.Call(context.WithoutCancel(env.Context), method, params)
	dict, ok := answer.(*value.Dict)
	if err == nil && !ok {
		err = fmt.Errorf("the answer to %s is a %s, not a map", method, value.TypeName(answer))
	}
	return dict, err
}

// choose returns the client's entry for a name, or nil if formula's own is to be used.
func (m *Modules) choose(env *states.Env, q query, builtIn bool) (*value.Dict, error) {
	module, _, dotted := strings.Cut(q.name, ".")
	if builtIn {
		if first, err := m.comesFirst(env, q, module); !first {
			return nil, err
		}
	}
	missing := &states.NotFoundError{Name: q.name, Known: registeredNames(q.kind)}
	if !dotted {
		return nil, missing
	}
	switch entry, err := m.find(env, q); {
	case err != nil || entry.Flag("found"):
		return entry, err
	case builtIn:
		return nil, nil
	case entry.Flag("reason"):
		missing.Reason = errors.New(entry.Text("reason"))
	case saltnames.HasFunction(q.name) || saltnames.HasState(q.name):
		missing.Reason = errors.New("neither formula nor the Salt on this host has it")
	}
	return nil, missing
}

// comesFirst says whether the client's is used even though formula has one of that name.
func (m *Modules) comesFirst(env *states.Env, q query, module string) (bool, error) {
	if m.own != nil {
		return slices.Contains(m.provided, module), nil
	}
	if q.name == "mine.get" && env.Run.Mine != nil {
		return false, nil
	}
	if slices.Contains(minionModules, module) || slices.Contains(m.provided, module) {
		return true, nil
	}
	known := m.catalogue()
	known.once.Do(func() { known.custom, known.fault = m.ask(env, "modules.custom", value.NewDict()) })
	return value.Index(value.OneOrMany(known.custom.Get(q.kind)), module) >= 0, known.fault
}

func (m *Modules) find(env *states.Env, q query) (*value.Dict, error) {
	known := m.catalogue()
	ask := func(reload bool) (*value.Dict, error) {
		entry, err := m.call(env, "modules.find", value.NewDict("kind", q.kind, "name", q.name, "reload", reload))
		if err == nil {
			known.entries.Store(q, entry)
		}
		return entry, err
	}
	stored, asked := known.entries.Load(q)
	entry, _ := stored.(*value.Dict)
	if !asked {
		var err error
		if entry, err = ask(false); err != nil {
			return nil, err
		}
	}
	if entry.Flag("found") || env.Chunk == nil || env.Test || env.Caller == states.FromTemplate {
		return entry, nil
	}
	// An earlier state may have installed what the module needs.
	return states.Fact(env.Run, q, func() (*value.Dict, error) { return ask(true) })
}

func registeredNames(kind string) func() []string {
	if kind == stateKind {
		return states.RegisteredStateNames
	}
	return states.RegisteredFunctionNames
}

func (m *Modules) names(env *states.Env, kind string) []string {
	known := m.catalogue()
	if names, ok := known.names.Load(kind); ok {
		return names.([]string)
	}
	answer, err := m.call(env, "modules.list", value.NewDict("kind", kind))
	if err != nil {
		env.Log.Error("the caller did not list its modules: " + err.Error())
	}
	names := append(registeredNames(kind)(), value.Strs(value.OneOrMany(answer.Get("names")))...)
	slices.Sort(names)
	names = slices.Clip(slices.Compact(names))
	known.names.Store(kind, names)
	return names
}

// FunctionNames implements states.Modules.
func (m *Modules) FunctionNames(env *states.Env) []string {
	if m.own != nil { // a list is not worth the start of Salt
		return m.own.FunctionNames(env)
	}
	return m.names(env, functionKind)
}

// StateNames implements states.Modules.
func (m *Modules) StateNames(env *states.Env) []string {
	if m.own != nil {
		return m.own.StateNames(env)
	}
	return m.names(env, stateKind)
}

// Sync has the client take custom modules from the environments that the top file gives this host, as a highstate does.
func (m *Modules) Sync(env *states.Env, kinds ...string) (*value.Dict, error) {
	if m.own != nil { // the Salt that formula starts syncs as it does so
		return m.own.Sync(env, kinds...)
	}
	defer m.forget()
	saltenvs := []string{cmp.Or(env.Opts.Text("saltenv"), "base")}
	if matches, _ := top.States(env, ""); matches.Len() > 0 { // a run that needs the top file reports its faults
		saltenvs = matches.Names()
	}
	synced, err := m.ask(env, "modules.sync", value.NewDict("saltenvs", value.ListOf(saltenvs)))
	if synced.Flag("grains") {
		err = errors.Join(err, env.Sources.RefreshGrains(env))
	}
	return synced, err
}
