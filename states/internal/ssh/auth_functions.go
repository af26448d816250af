package ssh

import (
	"cmp"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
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
	states.RegisterFunction("ssh.check_key", "Says whether a key exists, or needs an add or an update.", checkKey)
	states.RegisterFunction("ssh.check_key_file", "Says what each key of a source file needs.", checkKeyFile)
	states.RegisterAction("ssh.set_auth_key", "Authorizes a key for a user.", setKey)
	states.RegisterAction("ssh.rm_auth_key", "Removes an authorized key of a user.", removeKey)
	registerFromFile("ssh.set_auth_key_from_file", "Authorizes the keys of a source file.", (*keyFile).authorizeAll)
	registerFromFile("ssh.rm_auth_key_from_file", "Removes the keys of a source file.", (*keyFile).revokeAll)
}

func checkKey(env *states.Env, a *setKeyCall) (any, error) {
	f, key, err := a.open(env)
	if err != nil {
		return nil, err
	}
	return f.authorize(key).String(), nil
}

func checkKeyFile(env *states.Env, a *keySourceCall) (any, error) {
	f, keys, err := a.open(env)
	if err != nil {
		return nil, err
	}
	verdicts := value.NewDict()
	for _, key := range keys {
		verdicts.Set(key.key, f.authorize(key, keys...).String())
	}
	return verdicts, nil
}

func setKey(env *states.Env, w host.Writer, a *setKeyCall) (any, error) {
	f, key, err := a.open(env)
	if err != nil || !isBase64(key.key) {
		return "Invalid public key", err
	}
	return f.authorizeAll(w, key)
}

func removeKey(env *states.Env, w host.Writer, a *removeKeyCall) (any, error) {
	f, err := openKeyFile(env, a.User, a.Config)
	if err != nil {
		return nil, err
	}
	return f.revokeAll(w, publicKey{key: a.Key})
}

func registerFromFile(name, doc string, use func(*keyFile, host.Writer, ...publicKey) (any, error)) {
	states.RegisterAction(name, doc, func(env *states.Env, w host.Writer, a *keySourceCall) (any, error) {
		f, keys, err := a.open(env)
		if err != nil {
			return nil, err
		}
		return use(f, w, keys...)
	})
}

func (a *keySourceCall) open(env *states.Env) (*keyFile, []publicKey, error) {
	derived := *env
	derived.Saltenv = cmp.Or(a.Saltenv, env.Saltenv)
	keys, err := keysFrom(&derived, a.Source)
	if err != nil {
		return nil, nil, err
	}
	f, err := openKeyFile(env, a.User, a.Config)
	return f, keys, err
}

func (a *setKeyCall) open(env *states.Env) (*keyFile, publicKey, error) {
	key, err := a.complete(a.Key)
	if err != nil {
		return nil, key, err
	}
	f, err := openKeyFile(env, a.User, a.Config)
	return f, key, err
}

func (f *keyFile) authorizeAll(w host.Writer, keys ...publicKey) (any, error) {
	if f.unknown != nil {
		return "fail", nil
	}
	outcome := exists
	for _, key := range keys {
		outcome = max(outcome, f.authorize(key, keys...))
	}
	return [...]string{exists: "no change", add: "new", update: "replace"}[outcome], f.save(w)
}

func (f *keyFile) revokeAll(w host.Writer, keys ...publicKey) (any, error) {
	removed := false
	for _, key := range keys {
		removed = f.revoke(key) || removed
	}
	if !removed {
		return "Key not present", nil
	}
	return "Key removed", f.save(w)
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
