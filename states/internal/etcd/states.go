package etcd

import (
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type setArgs struct {
	Name  string `arg:",required"`
	Value any    `arg:",required"`
	Server
	TTL int
}

type directoryArgs struct {
	Name string `arg:",required"`
	Server
	TTL int
}

type removeArgs struct {
	Name    string `arg:",required"`
	Recurse bool
	Server
}

func init() {
	register("etcd.set", "Gives a key in etcd a value.", checkSet, nil)
	register("etcd.directory", "Creates a directory in etcd.", checkDirectory, nil)
	register("etcd.rm", "Removes a key or a directory from etcd.", checkRemove, nil)
	register("etcd.wait_set", "Sets a key in etcd when a watched state changes.", wait[setArgs], checkSet)
	register("etcd.wait_rm", "Removes a key from etcd when a watched state changes.", wait[removeArgs], checkRemove)
}

// register adds a state that takes turns with the others, since one may remove the directory of another's key.
func register[A any](name, doc string, check, watch func(*states.Env, *A) (states.Plan, error)) {
	manages := func(*states.Env, *A) states.Managed { return states.ManagesResource("etcd") }
	states.Register(states.Spec[A]{Name: name, Doc: doc, Check: check, Watch: watch, Manages: manages})
}

func wait[A any](*states.Env, *A) (states.Plan, error) { return states.Plan{}, nil }

func (s *Server) lookUp(env *states.Env, key string, recurse bool) (store, []entry, error) {
	db, err := s.open(env)
	if err != nil {
		return nil, nil, err
	}
	found, err := db.read(key, recurse)
	return db, found, err
}

func change(predicted, done string, changes *value.Dict, write func() error) states.Plan {
	return states.Predict(predicted, changes, func(w host.Writer) (states.Result, error) {
		if err := w.Request(write); err != nil {
			return states.Result{}, err
		}
		return states.Result{Comment: done, Changes: changes}, nil
	})
}

func checkSet(env *states.Env, args *setArgs) (states.Plan, error) {
	db, found, err := args.lookUp(env, args.Name, false)
	write := func() error { return db.write(entry{key: args.Name, value: args.Value}, args.TTL) }
	changes := value.NewDict(args.Name, args.Value)
	switch {
	case err != nil:
		return states.Plan{}, err
	case len(found) == 0:
		return change("New key would be created", "New key created", changes, write), nil
	case found[0].dir:
		return states.Plan{}, fmt.Errorf("%s is a directory", args.Name)
	case !value.Equal(found[0].value, db.stored(args.Value)):
		return change("Key value would be updated", "Key value updated", changes, write), nil
	}
	plan := states.Settled("Key contains correct value")
	if args.TTL > 0 { // writing again renews it
		plan.Apply = func(w host.Writer) (states.Result, error) { return plan.Result, w.Request(write) }
	}
	return plan, nil
}

func checkDirectory(env *states.Env, args *directoryArgs) (states.Plan, error) {
	db, found, err := args.lookUp(env, args.Name, false)
	switch {
	case err != nil:
		return states.Plan{}, err
	case len(found) > 0 && found[0].dir:
		return states.Settled("Directory exists"), nil
	case len(found) > 0:
		return states.Plan{}, fmt.Errorf("%s is a key with a value", args.Name)
	}
	changes := value.NewDict(args.Name, "Created")
	return change("New directory would be created", "New directory created", changes, func() error {
		return db.write(entry{key: args.Name, dir: true}, args.TTL)
	}), nil
}

func checkRemove(env *states.Env, args *removeArgs) (states.Plan, error) {
	db, found, err := args.lookUp(env, args.Name, args.Recurse)
	if err != nil || len(found) == 0 {
		return states.Settled("Key does not exist"), err
	}
	if found[0].dir && !args.Recurse {
		return states.Plan{}, fmt.Errorf("%s is a directory; set recurse to remove it", args.Name)
	}
	return change("Key would be removed", "Key removed", value.NewDict(args.Name, "Deleted"), func() error {
		_, err := db.remove(args.Name, args.Recurse)
		return err
	}), nil
}
