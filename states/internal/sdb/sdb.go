// Package sdb follows sdb://PROFILE/KEY addresses to a site's secrets. A profile, in the settings or in pillar,
// names a driver.
package sdb

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.RegisterFunction("sdb.get", "Returns the value at an sdb:// address, and any other value as it is.", get)
	states.RegisterAction("sdb.set", "Stores a value at an sdb:// address.", set)
	states.RegisterAction("sdb.delete", "Deletes the value at an sdb:// address, if its driver can.", remove)
	states.RegisterAction("sdb.get_or_set_hash",
		"Returns the value at an sdb:// address, after storing a random one if there is none.", getOrSet)
}

type getArgs struct {
	URI    any `arg:"uri,required"`
	Strict bool
}

type setArgs struct {
	URI   any `arg:"uri,required"`
	Value any `arg:",required"`
}

type deleteArgs struct {
	URI any `arg:"uri,required"`
}

type hashArgs struct {
	URI    any    `arg:"uri,required"`
	Length int    `default:"8"`
	Chars  string `default:"abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)"`
}

// address is an sdb:// address whose profile exists.
type address struct {
	text    string
	profile *value.Dict
	key     string
}

var errNoAddress = errors.New("expected sdb://PROFILE/KEY")

func parse(env *states.Env, uri any) (address, error) {
	text, _ := value.AsText(uri)
	rest, isAddress := strings.CutPrefix(text, "sdb://")
	name, key, _ := strings.Cut(rest, "/")
	if !isAddress || key == "" {
		return address{}, errNoAddress
	}
	profile := cmp.Or(env.Opts.Child(name), env.Pillar.Child(name))
	if !profile.Has("driver") {
		return address{}, fmt.Errorf("there is no sdb profile '%s' with a driver, in the settings or in pillar", name)
	}
	return address{text, profile, key}, nil
}

// call runs a function of the site's own driver, or else builtIn with formula's driver of that name.
func (a address) call(env *states.Env, function string, more []any, builtIn func(driver) (any, error)) (any, error) {
	name := a.profile.Text("driver")
	own, err := env.SiteFunction("sdb", name+"."+function)
	known, isBuiltIn := drivers[name]
	if inSalt := env.SaltPlugin("sdb", name+"."+function); inSalt != nil && (err != nil || own == nil && !isBuiltIn) {
		own, err = inSalt, nil
	}
	var result any
	switch {
	case err != nil:
	case own != nil:
		args := value.Args{Positional: append([]any{a.key}, more...), Keywords: value.NewDict("profile", a.profile)}
		result, err = own.Call(env, args)
	case isBuiltIn:
		result, err = builtIn(known)
	default:
		err = fmt.Errorf("the sdb driver '%s' is not supported; formula has env, vault and yaml", name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.text, err)
	}
	return result, nil
}

func (a address) get(env *states.Env) (any, error) {
	found, err := a.call(env, "get", nil, func(d driver) (any, error) { return d.get(env, a.profile, a.key) })
	env.Run.AddSecret(found)
	return found, err
}

func (a address) set(env *states.Env, w host.Writer, given any) (any, error) {
	env.Run.AddSecret(given)
	return a.call(env, "set", []any{given}, func(d driver) (any, error) {
		if d.set == nil {
			return nil, errors.New("its driver only reads")
		}
		return d.set(env, w, a.key, given)
	})
}

func get(env *states.Env, args *getArgs) (any, error) {
	a, err := parse(env, args.URI)
	switch {
	case err == nil:
		return a.get(env)
	case args.Strict:
		return nil, err
	case !errors.Is(err, errNoAddress):
		env.Log.Warn(err.Error() + ", so the address stands for itself")
	}
	return args.URI, nil
}

func set(env *states.Env, w host.Writer, args *setArgs) (any, error) {
	a, err := parse(env, args.URI)
	if err != nil {
		return nil, err
	}
	return a.set(env, w, args.Value)
}

func remove(env *states.Env, _ host.Writer, args *deleteArgs) (any, error) {
	a, err := parse(env, args.URI)
	if err != nil {
		return nil, err
	}
	return a.call(env, "delete", nil, func(driver) (any, error) { return nil, errors.New("its driver cannot delete") })
}

func getOrSet(env *states.Env, w host.Writer, args *hashArgs) (any, error) {
	a, err := parse(env, args.URI)
	if err != nil {
		return nil, err
	}
	found, err := a.get(env)
	if err != nil || found != nil {
		return found, err
	}
	alphabet := []rune(args.Chars)
	if len(alphabet) == 0 || args.Length < 1 || args.Length > value.MaxItems {
		return nil, fmt.Errorf("chars must not be empty, and length must be from 1 to %d", value.MaxItems)
	}
	made := make([]rune, args.Length)
	for i := range made {
		pick, err := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
		if err != nil {
			return nil, err
		}
		made[i] = alphabet[pick.Int64()]
	}
	_, err = a.set(env, w, string(made))
	return string(made), err
}
