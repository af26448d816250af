package ssh

import (
	"cmp"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

type inConfig struct {
	Config string `default:".ssh/authorized_keys"`
}

type authKeysCall struct {
	User any
	inConfig
	FingerprintHashType string
}

type userKey struct {
	User string `arg:",required"`
	Key  string `arg:",required"`
}

type setKeyCall struct {
	userKey
	keyDetails
	inConfig
	CacheKeys, FingerprintHashType bind.Ignored
}

type removeKeyCall struct {
	userKey
	inConfig
	FingerprintHashType bind.Ignored
}

type keySourceCall struct {
	User   string `arg:",required"`
	Source string `arg:",required"`
	inConfig
	Saltenv             string
	FingerprintHashType bind.Ignored
}

func init() {
	states.RegisterFunction("ssh.auth_keys", "Returns the authorized keys of a user, or of several by name.", authKeys)
	states.RegisterFunction("ssh.check_key", "Says whether a key exists, or needs an add or an update.", func(env *states.Env, a *setKeyCall) (any, error) {
		f, key, err := a.open(env)
		if err != nil {
			return nil, err
		}
		return f.authorize(key).String(), nil
	})
	states.RegisterFunction("ssh.set_auth_key", "Authorizes a key for a user.", func(env *states.Env, a *setKeyCall) (any, error) {
		f, key, err := a.open(env)
		if err != nil || !isBase64(key.key) {
			return "Invalid public key", err
		}
		return f.authorizeAll(env, key)
	})
	states.RegisterFunction("ssh.rm_auth_key", "Removes an authorized key of a user.", func(env *states.Env, a *removeKeyCall) (any, error) {
		f, err := openKeyFile(env, a.User, a.Config)
		if err != nil {
			return nil, err
		}
		return f.revokeAll(env, publicKey{key: a.Key})
	})
	registerFromFile("ssh.set_auth_key_from_file", "Authorizes the keys of a source file.", (*keyFile).authorizeAll)
	registerFromFile("ssh.rm_auth_key_from_file", "Removes the keys of a source file.", (*keyFile).revokeAll)
	registerFromFile("ssh.check_key_file", "Says what each key of a source file needs.", func(f *keyFile, _ *states.Env, keys ...publicKey) (any, error) {
		verdicts := value.NewDict()
		for _, key := range keys {
			verdicts.Set(key.key, f.authorize(key).String())
		}
		return verdicts, nil
	})
}

func registerFromFile(name, doc string, use func(*keyFile, *states.Env, ...publicKey) (any, error)) {
	states.RegisterFunction(name, doc, func(env *states.Env, a *keySourceCall) (any, error) {
		derived := *env
		derived.Saltenv = cmp.Or(a.Saltenv, env.Saltenv)
		keys, err := keysFrom(&derived, a.Source)
		if err != nil {
			return nil, err
		}
		f, err := openKeyFile(env, a.User, a.Config)
		if err != nil {
			return nil, err
		}
		return use(f, env, keys...)
	})
}

func (a *setKeyCall) open(env *states.Env) (*keyFile, publicKey, error) {
	key, err := a.complete(a.Key)
	if err != nil {
		return nil, key, err
	}
	f, err := openKeyFile(env, a.User, a.Config)
	return f, key, err
}

func (f *keyFile) authorizeAll(env *states.Env, keys ...publicKey) (any, error) {
	if f.unknown != nil {
		return "fail", nil
	}
	outcome := exists
	for _, key := range keys {
		outcome = max(outcome, f.authorize(key))
	}
	return [...]string{exists: "no change", add: "new", update: "replace"}[outcome], f.commit(env)
}

func (f *keyFile) revokeAll(env *states.Env, keys ...publicKey) (any, error) {
	removed := false
	for _, key := range keys {
		removed = f.revoke(key.key) || removed
	}
	if !removed {
		return "Key not present", nil
	}
	return "Key removed", f.commit(env)
}

// usersIn gives the users that an argument names, or all if it names none.
func usersIn(env *states.Env, argument any) (users []string, err error) {
	if !value.Truth(argument) {
		argument, err = env.Call("user.list_users", value.Args{})
	}
	return value.Strs(value.OneOrMany(argument)), err
}

func authKeys(env *states.Env, a *authKeysCall) (any, error) {
	users, err := usersIn(env, a.User)
	if err != nil {
		return nil, err
	}
	byUser := value.NewDict()
	for _, user := range users {
		f, err := openKeyFile(env, user, a.Config)
		if err != nil {
			return nil, err
		}
		keys, err := describeKeys(parseKeys(f.text()), a.FingerprintHashType)
		if err != nil || a.User == any(user) {
			return keys, err
		} else if f.file.Exists() {
			byUser.Set(user, keys)
		}
	}
	return byUser, nil
}
