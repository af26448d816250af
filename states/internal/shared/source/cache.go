package source

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/checksum"
	"formula/states/weburl"
)

// etagSuffix ends the name of the file that holds a download's ETag.
const etagSuffix = ".etag"

// CachePath is where a remote source is kept once it is downloaded. The layout is Salt's.
func CachePath(env *states.Env, source string) (string, error) {
	parsed, _, err := weburl.Parse(source)
	if err != nil {
		return "", fmt.Errorf("%s is not a valid URL", Redact(source))
	}
	name := path.Clean("/" + parsed.Path)
	if name == "/" {
		name = "/index"
	}
	name += querySuffix(parsed.RawQuery)
	const longestName = 240 // leaves room for etagSuffix
	if folder, base := path.Split(name); len(base) > longestName {
		name = folder + checksum.Key(base)
	}
	server := parsed.Host
	if parsed.Port() != "" {
		server = strings.ReplaceAll(server, ":", "")
	}
	return env.Cache().Path("extrn_files", env.Saltenv, server, name), nil
}

func querySuffix(query string) string {
	if query == "" {
		return ""
	}
	return "-" + strings.ReplaceAll(query, "/", "%2F")
}

// HideQuery is for text that may quote the CachePath of a URL, which ends in the URL's query.
func HideQuery(text, url string) string {
	parsed, _, err := weburl.Parse(url)
	if err != nil || parsed.RawQuery == "" || !IsRemote(url) {
		return text
	}
	return strings.ReplaceAll(text, querySuffix(parsed.RawQuery), "-<redacted>")
}

// WithoutQuery is HideQuery for an error, which may be nil.
func WithoutQuery(err error, url string) error {
	if err == nil {
		return nil
	}
	if hidden := HideQuery(err.Error(), url); hidden != err.Error() {
		return errors.New(hidden)
	}
	return err
}

// Forget removes a remote source's download, as keep_source: false asks.
func Forget(env *states.Env, source string) error {
	if !IsRemote(source) {
		return nil
	}
	cached, err := CachePath(env, source)
	if err != nil {
		return err
	}
	return errors.Join(env.Cache().Remove(cached), env.Cache().Remove(cached+etagSuffix))
}

// OnDisk returns an absolute path on this machine that has the content.
// A file that is served from elsewhere is copied to the cache.
func (f *File) OnDisk(env *states.Env) (string, error) {
	if f.server == nil {
		return absolute(env.Host, f.Path)
	}
	content, err := f.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	if local, ok := content.(host.File); ok {
		return absolute(env.Host, local.Name())
	}
	cached := env.Cache().Path("files", f.served.Saltenv, f.served.Name)
	return cached, env.Cache().Store(cached, content)
}

func absolute(h host.Reader, name string) (string, error) {
	if path.IsAbs(name) {
		return name, nil
	}
	return h.RealPath(name)
}
