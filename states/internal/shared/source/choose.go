package source

import (
	"errors"
	"os"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// Choose picks from a source argument, which is a URL or a list of URLs and {URL: hash} entries.
// Of a list it returns the first that exists, with its own hash if it has one. No source gives "".
func Choose(env *states.Env, source any, hash string) (url, urlHash string, err error) {
	return choose(source, hash, func(url string) bool { return exists(env, url) })
}

// ChooseOffline is Choose without the network: a remote source is taken to exist.
func ChooseOffline(env *states.Env, source any, hash string) (url, urlHash string, err error) {
	return choose(source, hash, func(url string) bool { return IsRemote(url) || exists(env, url) })
}

func choose(source any, hash string, exists func(url string) bool) (string, string, error) {
	if !value.Truth(source) {
		return "", hash, nil
	}
	if url, ok := value.AsText(source); ok {
		return url, hash, nil
	}
	candidates, ok := value.AsItems(source)
	if !ok {
		return "", "", errors.New("the argument 'source' must be text or a list, not " + value.TypeName(source))
	}
	for _, candidate := range candidates {
		url, _ := value.AsText(candidate)
		ownHash := hash
		if entry, ok := candidate.(*value.Dict); ok && entry.Len() == 1 {
			if url = entry.Names()[0]; entry.Flag(url) {
				ownHash = entry.Text(url)
			}
		}
		if url != "" && exists(url) {
			return url, ownHash, nil
		}
	}
	return "", "", &NotFoundError{"none of the specified sources were found"}
}

// exists is true of folders too, for file.recurse.
func exists(env *states.Env, url string) bool {
	if saltenv, name, ok := states.ParseSaltURL(url, env.Saltenv); ok {
		if _, err := env.Files.Find(saltenv, name); err == nil {
			return true
		}
		below, err := env.Files.List(saltenv, strings.TrimRight(name, "/"))
		return err == nil && len(below) > 0
	}
	if IsRemote(url) {
		return answers(env, url)
	}
	path, ok := LocalPath(url)
	if !ok {
		return true // so that Fetch names the scheme that it lacks
	}
	_, err := os.Stat(path)
	return err == nil && strings.HasPrefix(path, "/")
}
