package etcd

import (
	"path"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type keyArgs struct {
	Key     string `arg:",required"`
	Recurse bool
	Server
}

type writeArgs struct {
	Key   string `arg:",required"`
	Value any    `arg:",required"`
	Server
	TTL       int
	Directory bool
}

type pathArgs struct {
	Path string `default:"/"`
	Server
}

type updateArgs struct {
	Fields *value.Dict `arg:",required"`
	Path   string
	Server
}

func init() {
	states.RegisterFunction("etcd.get", "Returns the value of a key in etcd, or with recurse the tree below it.", get)
	registerWrite("etcd.set", "Sets a key in etcd, or creates a directory.", set)
	registerWrite("etcd.rm", "Removes a key from etcd, or with recurse a directory.", remove)
	states.RegisterFunction("etcd.ls", "Lists the keys and directories in a directory of etcd.", list)
	registerWrite("etcd.update", "Sets a key in etcd for each value in a nested dict.", update)
	states.RegisterFunction("etcd.tree", "Returns all that lies below a path in etcd.",
		func(env *states.Env, args *pathArgs) (any, error) {
			return get(env, &keyArgs{Key: args.Path, Recurse: true, Server: args.Server})
		})
}

// registerWrite adds a function that changes what etcd holds.
func registerWrite[P any](name, doc string, write func(*states.Env, P) (any, error)) {
	states.RegisterAction(name, doc, func(env *states.Env, w host.Writer, args P) (result any, err error) {
		err = w.Request(func() error {
			result, err = write(env, args)
			return err
		})
		return result, err
	})
}

func get(env *states.Env, args *keyArgs) (any, error) {
	_, found, err := args.lookUp(env, args.Key, args.Recurse)
	switch {
	case len(found) == 0:
		return nil, err
	case args.Recurse:
		return tree(args.Key, found), nil
	}
	return found[0].value, nil
}

// tree nests entries by the parts of their keys that follow top.
func tree(top string, entries []entry) *value.Dict {
	root := value.NewDict()
	for _, e := range entries {
		below := strings.Trim(strings.TrimPrefix(path.Clean("/"+e.key), path.Clean("/"+top)), "/")
		if below == "" && e.dir {
			continue
		} else if below == "" {
			below = path.Base(e.key)
		}
		parent := root
		names := strings.Split(below, "/")
		for i, name := range names {
			if i == len(names)-1 && !e.dir {
				parent.Set(name, e.value)
			} else if parent.Child(name) == nil {
				parent.Set(name, value.NewDict())
			}
			parent = parent.Child(name)
		}
	}
	return root
}

func list(env *states.Env, args *pathArgs) (any, error) {
	_, found, err := args.lookUp(env, args.Path, true)
	if len(found) == 0 {
		return value.NewDict(), err
	}
	only := found[0]
	if len(found) == 1 && !only.dir && path.Clean("/"+only.key) == path.Clean("/"+args.Path) {
		return value.NewDict(args.Path, value.NewDict(only.key, only.value)), nil
	}
	listing := value.NewDict()
	for name, item := range tree(args.Path, found).All() {
		key := path.Join("/", args.Path, value.Str(name))
		if _, isDirectory := item.(*value.Dict); isDirectory {
			key += "/"
			item = value.NewDict()
		}
		listing.Set(key, item)
	}
	return value.NewDict(args.Path, listing), nil
}

func set(env *states.Env, args *writeArgs) (any, error) {
	db, err := args.open(env)
	if err != nil {
		return nil, err
	}
	return put(db, entry{key: args.Key, value: args.Value, dir: args.Directory}, args.TTL)
}

// put returns the value as stored, or true for a directory.
func put(db store, e entry, ttl int) (any, error) {
	if err := db.write(e, ttl); err != nil || e.dir {
		return err == nil, err
	}
	return db.stored(e.value), nil
}

func remove(env *states.Env, args *keyArgs) (any, error) {
	db, err := args.open(env)
	if err != nil {
		return nil, err
	}
	if removed, err := db.remove(args.Key, args.Recurse); !removed || err != nil {
		return nil, err
	}
	return true, nil
}

func update(env *states.Env, args *updateArgs) (any, error) {
	db, err := args.open(env)
	if err != nil {
		return nil, err
	}
	written := value.NewDict()
	for _, e := range leaves(&value.Walk{}, path.Join("/", args.Path), args.Fields) {
		if _, hasDirectories := db.(v2); e.dir && !hasDirectories {
			continue
		}
		stored, err := put(db, e, 0)
		if err != nil {
			return nil, err
		}
		written.Set(e.key, stored)
	}
	return written, nil
}

// leaves flattens nested dicts into keys. An empty one is a directory.
func leaves(walk *value.Walk, key string, v any) (entries []entry) {
	dict, isDict := v.(*value.Dict)
	if dict.Len() == 0 {
		return []entry{{key: key, value: v, dir: isDict}}
	}
	walk.Enter(dict.Len())
	defer walk.Leave()
	for name, item := range dict.All() {
		entries = append(entries, leaves(walk, path.Join(key, value.Str(name)), item)...)
	}
	return entries
}
