package vault

import (
	"fmt"
	"net/http"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.RegisterFunction("vault.read_secret", "Returns the keys of a secret in Vault, or one of them.", readSecret)
	states.RegisterFunction("vault.list_secrets", "Lists the names below a path in Vault.", listSecrets)
	states.RegisterAction("vault.write_secret", "Replaces a secret in Vault with the keywords given.",
		func(env *states.Env, w host.Writer, args *writeArgs) (any, error) {
			return writeSecret(env, w, args.Path, args.Keys)
		})
	states.RegisterAction("vault.write_raw", "Replaces a secret in Vault with a mapping.",
		func(env *states.Env, w host.Writer, args *rawArgs) (any, error) {
			return writeSecret(env, w, args.Path, args.Raw)
		})
	states.RegisterAction("vault.delete_secret", "Deletes a secret in Vault, or its latest version.", deleteSecret)
	states.RegisterAction("vault.destroy_secret", "Destroys versions of a secret in Vault for good.", destroySecret)
}

type readArgs struct {
	Path     string `arg:",required"`
	Key      any
	Metadata bool
	Default  bind.Optional
}

type listArgs struct {
	Path    string `arg:",required"`
	Default bind.Optional
}

type writeArgs struct {
	Path string      `arg:",required"`
	Keys *value.Dict `arg:",extra"`
}

type rawArgs struct {
	Path string      `arg:",required"`
	Raw  *value.Dict `arg:",required"`
}

type deleteArgs struct {
	Path string `arg:",required"`
}

type destroyArgs struct {
	Path     string `arg:",required"`
	Versions []any  `arg:",rest"`
}

// orDefault gives the default only when Vault has said that it has nothing there for this login.
// A server that is down or sealed, or a bad token, is an error whatever the default.
func orDefault(env *states.Env, fallback bind.Optional, verb, path string, err error) (any, error) {
	err = fmt.Errorf("Failed to %s! %s: %w", verb, path, err)
	switch {
	case fallback.Given && hasStatus(err, http.StatusNotFound):
		return fallback.Value, nil
	case fallback.Given && hasStatus(err, http.StatusForbidden):
		env.Log.Warn(fmt.Sprintf("Vault's policy forbids %s, so it is taken to be absent", path))
		return fallback.Value, nil
	}
	return nil, err
}

func readSecret(env *states.Env, args *readArgs) (any, error) {
	keys, metadata, err := readKeys(env, args.Path)
	switch {
	case err != nil:
		return orDefault(env, args.Default, "read secret", args.Path, err)
	case args.Key == nil && args.Metadata && metadata != nil:
		return value.NewDict("data", keys, "metadata", metadata), nil
	case args.Key == nil:
		return keys, nil
	}
	if found, ok := keys.LookupText(value.Str(args.Key)); ok {
		return found, nil
	}
	if args.Default.Given {
		return args.Default.Value, nil
	}
	return nil, fmt.Errorf("Failed to read secret! %s has no key '%s'", args.Path, value.Str(args.Key))
}

func listSecrets(env *states.Env, args *listArgs) (any, error) {
	var reply *value.Dict
	l, err := locate(env, args.Path)
	if err == nil {
		reply, err = l.request(env, http.MethodGet, l.in("metadata")+"?list=true", nil)
	}
	if err != nil {
		return orDefault(env, args.Default, "list secrets", args.Path, err)
	}
	return reply.Get("data"), nil
}

// change sends a request about a path through the writer.
func change(env *states.Env, w host.Writer, verb, path string, send func(l *location) error) error {
	l, err := locate(env, path)
	if err == nil {
		err = w.Request(func() error { return send(l) })
	}
	if err != nil {
		return fmt.Errorf("Failed to %s secret! %s: %w", verb, path, err)
	}
	return nil
}

func writeSecret(env *states.Env, w host.Writer, path string, keys *value.Dict) (any, error) {
	var described *value.Dict
	err := change(env, w, "write", path, func(l *location) (err error) {
		described, err = l.write(keys.Copy(), nil)
		return err
	})
	if described == nil {
		return err == nil, err
	}
	return described, err
}

func deleteSecret(env *states.Env, w host.Writer, args *deleteArgs) (any, error) {
	err := change(env, w, "delete", args.Path, func(l *location) error {
		_, err := l.request(env, http.MethodDelete, l.in("data"), nil)
		return err
	})
	return err == nil, err
}

func destroySecret(env *states.Env, w host.Writer, args *destroyArgs) (any, error) {
	err := change(env, w, "destroy", args.Path, func(l *location) error {
		if !l.versioned {
			return fmt.Errorf("%s keeps no versions", l.mount)
		}
		_, err := l.request(env, http.MethodPost, l.in("destroy"), value.NewDict("versions", value.NewList(args.Versions...)))
		return err
	})
	return err == nil, err
}
