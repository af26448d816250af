package source

import (
	"errors"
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
	if _, ok := value.AsItems(source); !ok {
		return "", "", errors.New("the argument 'source' must be text or a list, not " + value.TypeName(source))
	}
	for _, c := range candidatesOf(source, hash) {
		if exists(c.url) {
			return c.url, c.hash, nil
		}
	}
	return "", "", &NotFoundError{"none of the specified sources were found"}
}

// candidate is one entry of a source argument.
type candidate struct{ url, hash string }

// candidatesOf gives hash to each entry that has none of its own.
func candidatesOf(source any, hash string) []candidate {
	var candidates []candidate
	for _, item := range value.OneOrMany(source) {
		c := candidate{hash: hash}
		c.url, _ = value.AsText(item)
		if entry, ok := item.(*value.Dict); ok && entry.Len() == 1 {
			c.url = entry.Names()[0]
			if entry.Flag(c.url) {
				c.hash = entry.Text(c.url)
			}
		}
		if c.url != "" {
			candidates = append(candidates, c)
		}
	}
	return candidates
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
	path, ok := LocalPath(env, url)
	if !ok {
		return true // so that Fetch names the scheme that it lacks
	}
	_, err := env.Host.Stat(path)
	return err == nil && strings.HasPrefix(path, "/")
}
