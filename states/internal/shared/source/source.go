// Package source opens what a state's source argument names: salt://, a local path, file:// or http(s)://.
// It checks the source's hash and signature, and renders it as a template.
package source

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"

	"formula/states"
	"formula/states/internal/shared/checksum"
	"formula/states/weburl"
)

// Request names a source. Only URL is needed.
type Request struct {
	URL string
	// Sum, if set, is what a local or remote file must hash to. A download that is cached and matches is not repeated.
	Sum checksum.Sum
	// Reuse takes a cached download as it is when there is no Sum. The default is to download again.
	Reuse bool
	// ETag asks the server whether a cached download is still current.
	ETag bool
	// Insecure skips TLS verification: verify_ssl is false.
	Insecure bool
}

// NotFoundError is a source that does not exist. It is fs.ErrNotExist.
type NotFoundError struct{ message string }

func (e *NotFoundError) Error() string { return e.message }

// Is makes errors.Is(err, fs.ErrNotExist) hold.
func (e *NotFoundError) Is(target error) bool { return target == fs.ErrNotExist }

// Fetch finds a source, in env's saltenv unless it names its own. With a *MismatchError it also returns the file.
func Fetch(env *states.Env, request Request) (*File, error) {
	if saltenv, name, ok := states.ParseSaltURL(request.URL, env.Saltenv); ok {
		served, err := env.Files.Find(saltenv, name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, &NotFoundError{fmt.Sprintf("Source file %s not found in saltenv '%s'", request.URL, saltenv)}
		}
		if err != nil {
			return nil, err
		}
		return Served(env, served, request.URL), nil
	}
	if IsRemote(request.URL) {
		return download(env, request)
	}
	path, ok := LocalPath(env, request.URL)
	if !ok {
		return nil, fmt.Errorf("formula does not support the source %s: use salt://, http(s)://, file:// or a path",
			Redact(request.URL))
	}
	file, err := localFile(env.Host, env.Host.Path(path), request.URL)
	if err != nil {
		return nil, err
	}
	return file, file.Verify(request.Sum)
}

// Read returns the whole content of a source, unverified. It must not be changed.
func Read(env *states.Env, url string) ([]byte, error) {
	file, err := Fetch(env, Request{URL: url})
	if err != nil {
		return nil, err
	}
	return file.Read()
}

// IsRemote says whether url is one to download.
func IsRemote(url string) bool {
	scheme, _, ok := strings.Cut(url, "://")
	return ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// LocalPath returns the path that a plain path or a file:// URL names.
func LocalPath(env *states.Env, source string) (path string, ok bool) {
	path, ok = strings.CutPrefix(source, "file://")
	if !ok {
		return source, strings.HasPrefix(source, "/") || !strings.Contains(source, "://")
	}
	if unescaped, err := url.PathUnescape(path); err == nil && unescaped != path {
		if _, err := env.Host.Lstat(path); err != nil {
			return unescaped, true
		}
	}
	return path, true
}

// Redact hides the credentials and the query of a URL. Every message that quotes a source goes through it.
func Redact(url string) string {
	if strings.HasPrefix(url, "salt://") || strings.HasPrefix(url, "file://") || strings.HasPrefix(url, "/") {
		return url
	}
	return weburl.Redact(url)
}
