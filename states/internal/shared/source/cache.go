package source

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"formula/states"
	"formula/states/host"
)

// CachePath is where a remote source is kept once it is downloaded. The layout is Salt's.
func CachePath(env *states.Env, source string) (string, error) {
	parsed, err := url.Parse(source)
	if err != nil || parsed.Host == "" {
		return "", fmt.Errorf("%s is not a valid URL", Redact(source))
	}
	name := path.Clean("/" + parsed.Path)
	if name == "/" {
		name = "/index"
	}
	if parsed.RawQuery != "" {
		name += "-" + strings.ReplaceAll(parsed.RawQuery, "/", "%2F")
	}
	const longestName = 240 // leaves room for ".etag"
	if folder, base := path.Split(name); len(base) > longestName {
		digest, _ := Inline(base).Digest("sha256")
		name = folder + digest
	}
	return filepath.Join(env.Opts.Text("cachedir"), "extrn_files", path.Clean("/"+env.Saltenv), path.Clean("/"+parsed.Host), name), nil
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
	w := env.Writer()
	return errors.Join(w.RemoveAll(cached), w.RemoveAll(cached+".etag"))
}

func download(env *states.Env, request Request) (*File, error) {
	cachePath, err := CachePath(env, request.URL)
	if err != nil {
		return nil, err
	}
	var etag []byte
	if cached, err := localFile(cachePath, request.URL); err == nil {
		switch {
		case request.Sum.Digest != "":
			if cached.Verify(request.Sum) == nil {
				return cached, nil
			}
		case request.ETag:
			etag, _ = os.ReadFile(cachePath + ".etag") // without one, the file is sent again
		case request.Reuse:
			return cached, nil
		}
	}
	if err := refresh(env, request, cachePath, string(etag)); err != nil {
		return nil, fmt.Errorf("Failed to cache %s: %w", Redact(request.URL), err)
	}
	file, err := localFile(cachePath, request.URL)
	if err != nil {
		return nil, err
	}
	return file, file.Verify(request.Sum)
}

// refresh writes the cache even from a check: it is formula's own, and no part of the host's state.
func refresh(env *states.Env, request Request, cachePath, etag string) error {
	response, err := ask(env, http.MethodGet, request, etag)
	if err != nil {
		return err
	}
	defer closeRead(response.Body)
	if response.StatusCode == http.StatusNotModified {
		return nil
	}
	w := env.Writer()
	if err := MakeCacheDir(env, filepath.Dir(cachePath)); err != nil {
		return err
	}
	private := host.Attributes{Mode: new(fs.FileMode(0o600)), ReplaceLink: true, CutHardLinks: true}
	if err := w.WriteFile(cachePath, response.Body, private); err != nil || !request.ETag {
		return err
	}
	return w.WriteFile(cachePath+".etag", strings.NewReader(response.Header.Get("ETag")), private)
}

// MakeCacheDir makes a folder below cachedir that only this user can enter.
func MakeCacheDir(env *states.Env, folder string) error {
	w := env.Writer()
	if err := w.MakeDirs(env.Opts.Text("cachedir"), host.Attributes{}); err != nil {
		return err
	}
	return w.MakeDirs(folder, host.Attributes{Mode: new(fs.FileMode(0o700))})
}

// OnDisk returns an absolute path on this machine that has the content. A file served from elsewhere is copied to the cache.
func (f *File) OnDisk(env *states.Env) (string, error) {
	if f.server == nil {
		return filepath.Abs(f.Path)
	}
	content, err := f.Open()
	if err != nil {
		return "", err
	}
	defer closeRead(content)
	if local, ok := content.(*os.File); ok {
		return filepath.Abs(local.Name())
	}
	cached := filepath.Join(env.Opts.Text("cachedir"), "files", path.Clean("/"+f.served.Saltenv), path.Clean("/"+f.served.Name))
	if err := MakeCacheDir(env, filepath.Dir(cached)); err != nil {
		return "", err
	}
	return cached, env.Writer().WriteFile(cached, content, host.Attributes{Mode: new(fs.FileMode(0o600))})
}
