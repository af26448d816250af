// Package source opens what a state's source argument names: salt://, a local path, file:// or http(s)://.
// It also checks source_hash, renders a source as a template, and reads the arguments that such states share.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"formula/states"
)

// Request names a source. Only URL is needed.
type Request struct {
	URL string
	// Sum, if set, is what a local or remote file must hash to. A download that is cached and matches is not repeated.
	Sum Sum
	// Reuse takes a cached download as it is when there is no Sum. The default is to download again.
	Reuse bool
	// ETag asks the server whether a cached download is still current.
	ETag bool
	// Insecure skips TLS verification: verify_ssl is false.
	Insecure bool
}

// File is a source that was found. A remote one has been downloaded to the cache.
type File struct {
	URL string
	// Path is on this machine for a local or remote source. For salt:// it is on the serving machine: use Open or Read.
	Path string
	Size int64
	Mode fs.FileMode

	server states.FileServer // nil unless it is salt://
	served states.File
	data   []byte // non-nil for content that is held in memory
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
		} else if err != nil {
			return nil, err
		}
		return Served(env, served, request.URL), nil
	}
	if IsRemote(request.URL) {
		return download(env, request)
	}
	path, ok := LocalPath(request.URL)
	if !ok {
		return nil, fmt.Errorf("formula does not support the source %s: use salt://, http(s)://, file:// or a path", Redact(request.URL))
	}
	file, err := localFile(env.Host.Path(path), request.URL)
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

// Served is a file that the file server has already found or listed.
func Served(env *states.Env, served states.File, url string) *File {
	if served.Size < 0 {
		if found, err := env.Files.Find(served.Saltenv, served.Name); err == nil { // or else reading it fails
			served = found
		}
	}
	return &File{URL: url, Path: served.Path, Size: served.Size, Mode: served.Mode, server: env.Files, served: served}
}

// Inline is content that needs no fetching, such as a template's output.
func Inline(content string) *File {
	return &File{Size: int64(len(content)), data: append([]byte{}, content...)}
}

func localFile(path, url string) (*File, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &NotFoundError{fmt.Sprintf("Local file source %s does not exist", path)}
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("the source %s is a directory, not a file", path)
	}
	file := &File{URL: url, Path: path, Size: info.Size(), Mode: info.Mode()}
	if file.Size == 0 && info.Mode().IsRegular() { // files in /proc have content and no size
		file.data, err = os.ReadFile(path)
		file.Size = int64(len(file.data))
	}
	return file, err
}

// Open streams the content.
func (f *File) Open() (io.ReadCloser, error) {
	switch {
	case f.data != nil:
		return io.NopCloser(bytes.NewReader(f.data)), nil
	case f.server != nil:
		return f.server.Open(f.served)
	}
	return os.Open(f.Path)
}

// Read returns the whole content, which is shared and must not be changed.
func (f *File) Read() ([]byte, error) {
	switch {
	case f.data != nil:
		return f.data, nil
	case f.server != nil:
		return f.server.Read(f.served)
	}
	return os.ReadFile(f.Path)
}

// IsRemote says whether url is one to download.
func IsRemote(url string) bool {
	scheme, _, ok := strings.Cut(url, "://")
	return ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// LocalPath returns the path that a plain path or a file:// URL names.
func LocalPath(source string) (path string, ok bool) {
	path, ok = strings.CutPrefix(source, "file://")
	if !ok {
		return source, strings.HasPrefix(source, "/") || !strings.Contains(source, "://")
	}
	if unescaped, err := url.PathUnescape(path); err == nil && unescaped != path {
		if _, err := os.Lstat(path); err != nil {
			return unescaped, true
		}
	}
	return path, true
}

// Redact hides the user and password of a URL. Every message that quotes a source goes through it.
func Redact(url string) string {
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok || scheme == "salt" || scheme == "file" {
		return url
	}
	// A password may hold a slash that its owner forgot to escape, so a colon before the slash counts too.
	authority, _, _ := strings.Cut(rest, "/")
	at := strings.LastIndex(authority, "@")
	if _, port, ok := strings.Cut(authority, ":"); at < 0 && ok && strings.Trim(port, "0123456789") != "" {
		at = strings.LastIndex(rest, "@")
	}
	if at < 0 {
		return url
	}
	return scheme + "://<redacted>" + rest[at:]
}
