package pkgrepo

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

const keyFolder = "/etc/apt/keyrings"

type addKeyCall struct {
	Path, Text, Keyserver string
	Keyid                 any
	Saltenv               string
	Aptkey                bool `default:"true"`
	Keydir, Keyfile       string
}

type removeKeyCall struct {
	Name     bind.Ignored // a PPA, for keyid_ppa
	Aptkey   bool         `default:"true"`
	Keydir   string
	Keyid    any `arg:",required"`
	KeyidPpa bind.Unsupported
}

func init() {
	states.RegisterAction("pkg.add_repo_key", "Gives apt a signing key, from a file, a text or a key server.", addKey)
	states.RegisterAction("pkg.del_repo_key", "Takes a signing key away from apt.", removeKey)
}

// addKey has apt trust the key everywhere, or puts it in a keyring for a repository's signed-by to name.
func addKey(env *states.Env, w host.Writer, a *addKeyCall) (any, error) {
	inSaltenv := *env
	inSaltenv.Saltenv = cmp.Or(a.Saltenv, env.Saltenv)
	settings := &keySettings{KeyURL: a.Path, KeyText: a.Text, Keyid: value.OneOrMany(a.Keyid), Keyserver: a.Keyserver}
	keys := &signingKeys{keySettings: settings, env: &inSaltenv}
	if !keys.areGiven() {
		return nil, errors.New("pkg.add_repo_key needs path, text, or keyid and keyserver")
	}
	if !a.Aptkey || w.Which("apt-key") == "" {
		if a.Keyfile == "" && a.Path == "" {
			return nil, errors.New("without apt-key, pkg.add_repo_key needs keyfile")
		}
		keys.keyring = filepath.Join(cmp.Or(a.Keydir, keyFolder), cmp.Or(a.Keyfile, path.Base(a.Path)))
	}
	return true, keys.install(w)
}

func removeKey(_ *states.Env, w host.Writer, a *removeKeyCall) (any, error) {
	files := w.Glob(cmp.Or(a.Keydir, keyFolder) + "/*")
	if a.Aptkey && w.Which("apt-key") != "" {
		files = trustedFiles(w)
	}
	ids := (&keySettings{Keyid: value.OneOrMany(a.Keyid)}).ids()
	return a.Keyid, removeKeys(w, files, ids)
}
