package source

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"formula/states"
	"formula/states/internal/shared/web"
)

// download returns a remote source from the cache, where it first puts it unless a good copy is there.
func download(env *states.Env, request Request) (*File, error) {
	cachePath, err := CachePath(env, request.URL)
	if err != nil {
		return nil, err
	}
	var etag []byte
	if cached, err := localFile(env.Host, cachePath, request.URL); err == nil {
		switch {
		case request.Sum.Digest != "":
			if cached.Verify(request.Sum) == nil {
				return cached, nil
			}
		case request.ETag:
			etag, _ = env.Host.ReadFile(cachePath + etagSuffix) // without one, the file is sent again
		case request.Reuse:
			return cached, nil
		}
	}
	if err := refresh(env, request, cachePath, string(etag)); err != nil {
		return nil, fmt.Errorf("Failed to cache %s: %w", Redact(request.URL), WithoutQuery(err, request.URL))
	}
	file, err := localFile(env.Host, cachePath, request.URL)
	if err != nil {
		return nil, WithoutQuery(err, request.URL)
	}
	return file, file.Verify(request.Sum)
}

func refresh(env *states.Env, request Request, cachePath, etag string) error {
	response, err := get(env, request, etag)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotModified {
		return nil
	}
	body := bufio.NewReader(response.Body)
	if _, err := body.Peek(1); errors.Is(err, io.EOF) && response.ContentLength != 0 && request.Sum.Digest == "" {
		return errors.New("the server sent nothing, and did not say that the file is empty")
	}
	cache := env.Cache()
	// The old tag must not vouch for the new content.
	if err := cache.Remove(cachePath + etagSuffix); err != nil {
		return err
	}
	if err := cache.Store(cachePath, body); err != nil || !request.ETag {
		return err
	}
	return cache.Store(cachePath+etagSuffix, strings.NewReader(response.Header.Get("ETag")))
}

// get returns a response that holds the whole file, or that says it still has the etag given.
func get(env *states.Env, request Request, etag string) (*http.Response, error) {
	query := web.Request{URL: request.URL, Security: web.Security{Insecure: request.Insecure}}
	if etag != "" {
		query.Header = http.Header{"If-None-Match": {etag}}
	}
	response, err := web.Send(env, query)
	if err != nil {
		return nil, err
	}
	// The other 2xx, such as 202 Accepted, 204 No Content and 206 Partial Content, are not the file.
	status := response.StatusCode
	isWhole := status == http.StatusOK || status == http.StatusNonAuthoritativeInfo
	if isWhole || status == http.StatusNotModified && etag != "" {
		return response, nil
	}
	response.Body.Close()
	if status == http.StatusNotFound {
		return nil, &NotFoundError{"HTTP " + response.Status}
	}
	return nil, errors.New("HTTP " + response.Status)
}

// answers says whether a URL has a file. It does not use HEAD, which signed URLs and some servers refuse.
func answers(env *states.Env, url string) bool {
	response, err := get(env, Request{URL: url}, "")
	if err == nil {
		response.Body.Close()
	}
	return err == nil
}
