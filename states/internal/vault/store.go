package vault

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// store is a secrets engine, where it is mounted.
type store struct {
	mount     string // ends in a slash
	versioned bool   // a key-value store of version 2
}

// location is a secret's path, ready for requests.
type location struct {
	*client
	store
	env   *states.Env
	path  string // escaped for a URL
	query string // "" or ?version=N
}

// locate finds the store that a path is in. A path that this login may not use gives a 403 statusError.
func locate(env *states.Env, path string) (*location, error) {
	c, err := connect(env)
	if err != nil {
		return nil, err
	}
	l := &location{client: c, env: env}
	bare, version, _ := strings.Cut(path, "?version=")
	if _, err := strconv.Atoi(version); err == nil {
		path = bare
		l.query = "?version=" + version
	}
	segments := strings.Split(strings.Trim(path, "/"), "/")
	if slices.Contains(segments, "..") {
		return nil, errors.New("a path cannot hold '..'")
	}
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	l.path = strings.Join(segments, "/")
	l.store, err = c.storeOf(env, l.path)
	return l, err
}

func (c *client) storeOf(env *states.Env, path string) (store, error) {
	c.mutex.Lock()
	known := c.stores
	c.mutex.Unlock()
	if i := slices.IndexFunc(known, func(s store) bool { return strings.HasPrefix(path+"/", s.mount) }); i >= 0 {
		return known[i], nil
	}
	reply, err := c.request(env, http.MethodGet, "sys/internal/ui/mounts/"+path, nil)
	if err != nil {
		return store{}, err
	}
	described := reply.Child("data")
	found := store{mount: described.Text("path"), versioned: described.Child("options").Text("version") == "2"}
	if found.mount != "" {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.stores = append(c.stores, found)
	}
	return found, nil
}

// in returns the path in a section of a versioned store: data, metadata or destroy. Users may have written one.
func (l *location) in(section string) string {
	if !l.versioned {
		return l.path
	}
	rest := strings.TrimPrefix(l.path+"/", l.mount)
	first, after, _ := strings.Cut(rest, "/")
	if first == "data" || first == "metadata" {
		rest = after
	}
	return strings.TrimSuffix(l.mount+section+"/"+rest, "/")
}

// read returns a secret's keys and, from a versioned store, its metadata. The values are recorded as secrets.
func (l *location) read() (keys, metadata *value.Dict, err error) {
	reply, err := l.request(l.env, http.MethodGet, l.in("data")+l.query, nil)
	if err != nil {
		return nil, nil, err
	}
	keys = reply.Child("data")
	if l.versioned {
		metadata = keys.Child("metadata")
		keys = keys.Child("data")
	}
	if keys == nil {
		return nil, nil, errors.New("Vault's reply has no data")
	}
	l.env.Run.AddSecret(keys)
	return keys, metadata, nil
}

// write replaces a secret's keys. Given the metadata that was read, it fails if the secret has changed since.
func (l *location) write(keys, metadata *value.Dict) (*value.Dict, error) {
	l.env.Run.AddSecret(keys)
	body := keys
	if l.versioned {
		body = value.NewDict("data", keys)
		if metadata != nil {
			body.Set("options", value.NewDict("cas", metadata.Get("version")))
		}
	}
	reply, err := l.request(l.env, http.MethodPost, l.in("data"), body)
	if !l.versioned {
		l.env.Run.AddSecret(reply.Child("data")) // another engine may have issued one
	}
	return reply.Child("data"), err
}

// readKeys returns the keys of the secret at a path.
func readKeys(env *states.Env, path string) (keys, metadata *value.Dict, err error) {
	l, err := locate(env, path)
	if err != nil {
		return nil, nil, err
	}
	return l.read()
}

// splitKey reads an sdb address's PATH?KEY or PATH/KEY.
func splitKey(address string) (path, key string, err error) {
	cut := strings.LastIndex(address, "?")
	if cut < 0 {
		cut = strings.LastIndex(address, "/")
	}
	if cut < 0 {
		return "", "", fmt.Errorf("'%s' must be PATH/KEY", address)
	}
	return address[:cut], address[cut+1:], nil
}

// Get is the sdb driver's. It returns one key of a secret, or else the whole secret at that address, or else nil.
func Get(env *states.Env, address string) (any, error) {
	path, key, err := splitKey(address)
	if err != nil {
		return nil, err
	}
	keys, _, err := readKeys(env, path)
	if found, ok := keys.LookupText(key); ok {
		return found, nil
	}
	if err != nil && !hasStatus(err, http.StatusNotFound) {
		return nil, err
	}
	keys, _, err = readKeys(env, path+"/"+key)
	if hasStatus(err, http.StatusNotFound) || hasStatus(err, http.StatusForbidden) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return keys, nil
}

// Set is the sdb driver's. It sets one key of a secret, and keeps the others.
func Set(env *states.Env, address string, given any) error {
	path, key, err := splitKey(address)
	if err != nil {
		return err
	}
	l, err := locate(env, path)
	if err != nil {
		return err
	}
	keys, metadata, err := l.read()
	if err != nil && !hasStatus(err, http.StatusNotFound) {
		return err
	}
	keys = keys.Copy()
	keys.Set(key, given)
	_, err = l.write(keys, metadata)
	return err
}
