package ssh

import (
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

type hostKeysCall struct {
	Keydir  string `default:"/etc/ssh"`
	Private bool   `default:"true"`
	Certs   bool   `default:"true"`
}

type userKeysCall struct{ User, Pubfile, Prvfile any }

func init() {
	states.RegisterFunction("ssh.host_keys", "Returns this host's own keys.", ownHostKeys)
	states.RegisterFunction("ssh.user_keys", "Returns the key files of users.", ownUserKeys)
}

func ownHostKeys(env *states.Env, a *hostKeysCall) (any, error) {
	entries, err := env.Host.ReadDir(a.Keydir)
	keys := value.NewDict()
	for _, entry := range entries {
		rest, isHostKey := strings.CutPrefix(entry.Name(), "ssh_host_")
		kind, suffix, isKey := strings.Cut(rest, "_key")
		wanted := suffix == ".pub" || suffix == "" && a.Private || suffix == "-cert.pub" && a.Certs
		if isHostKey && isKey && wanted {
			content, _ := env.Host.ReadFile(filepath.Join(a.Keydir, entry.Name())) // one that we may not read is empty
			keys.Set(kind+suffix, strings.TrimSpace(string(content)))
		}
	}
	return keys, err
}

// keyNames is the file that an argument names, none for False, and otherwise the usual ones.
func keyNames(argument any, suffix string) []string {
	if value.Truth(argument) {
		return []string{value.Str(argument)}
	} else if argument == false {
		return nil
	}
	return []string{"id_rsa" + suffix, "id_dsa" + suffix, "id_ecdsa" + suffix, "id_ed25519" + suffix}
}

func ownUserKeys(env *states.Env, a *userKeysCall) (any, error) {
	users, err := usersIn(env, a.User)
	byUser := value.NewDict()
	for _, name := range users {
		user, err := env.Host.LookupUser(name)
		if err != nil {
			continue
		}
		keys := value.NewDict()
		for _, path := range slices.Concat(keyNames(a.Pubfile, ".pub"), keyNames(a.Prvfile, "")) {
			if !filepath.IsAbs(path) {
				path = filepath.Join(user.Home, ".ssh", path)
			}
			if content, err := env.Host.ReadFile(path); err == nil {
				keys.Set(filepath.Base(path), strings.TrimSpace(string(content)))
				byUser.Set(name, keys)
			}
		}
	}
	return byUser, err
}
