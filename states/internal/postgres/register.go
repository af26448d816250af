package postgres

import (
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
)

// state registers a state. Parallel ones take turns, since the server refuses two changes to one catalog row at once.
func state[A any](name, doc string, check func(*states.Env, *A) (states.Plan, error)) {
	manages := func(*states.Env, *A) states.Managed { return states.ManagesResource("PostgreSQL") }
	states.Register(states.Spec[A]{Name: name, Doc: doc, Check: check, Manages: manages})
}

// needsPsql hides a function from templates until psql is installed. Formulas look for one to learn whether it is.
func needsPsql(f *states.Function) {
	f.Needs("psql")
	f.FolderSetting = binariesSetting
}

// function registers a function that asks the server.
func function[P any](name, doc string, empty func() any, ask func(*states.Env, P) (any, error)) {
	needsPsql(database.Ask(name, doc, empty, ask))
}

// action registers a function that carries out a plan. It returns whether there was anything to do.
func action[P any](name, doc string, plan func(*states.Env, P) (states.Plan, error)) {
	needsPsql(states.RegisterAction(name, doc, func(env *states.Env, w host.Writer, args P) (any, error) {
		planned, err := plan(env, args)
		return database.Carry(w, planned, err)
	}))
}

// named is the arguments of a function that takes a name and a login.
type named struct {
	Name string `arg:",required"`
	callLogin
}

// namedState is the arguments of a state that takes a name and a login.
type namedState struct {
	Name          string `arg:",required"`
	MaintenanceDB string
	stateLogin
}

// registerExists registers a function that says whether a query lists a name.
func registerExists(name, doc, query string) {
	function(name, doc, database.False, func(env *states.Env, a *named) (any, error) {
		found, err := a.session(env).listInside(env, query)
		return found.row(a.Name) != nil, err
	})
}

// registerList registers a function that returns a query's rows by name, without some columns.
func registerList(name, doc, query string, without ...string) {
	function(name, doc, database.EmptyDict, func(env *states.Env, a *callLogin) (any, error) {
		found, err := a.session(env).list(env, query)
		return found.byName(without...), err
	})
}

// registerGet registers a function that returns one of a query's rows, or None.
func registerGet(name, doc, query string) {
	function(name, doc, database.None, func(env *states.Env, a *named) (any, error) {
		found, err := a.session(env).list(env, query)
		return found.byName().Get(a.Name), err
	})
}
