package source

import (
	"errors"
	"io"
	"net/http"
	"net/url"

	"formula/states"
	"formula/states/internal/shared/web"
)

// ask returns a response of status 2xx, or 304 if an etag is given. Its errors never quote the URL.
func ask(env *states.Env, method string, request Request, etag string) (*http.Response, error) {
	client, err := web.Client(env, request.Insecure)
	if err != nil {
		return nil, err
	}
	query, err := http.NewRequestWithContext(env.Context, method, request.URL, nil)
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
	if etag != "" {
		query.Header.Set("If-None-Match", etag)
	}
	response, err := client.Do(query)
	if quoting := (*url.Error)(nil); errors.As(err, &quoting) {
		return nil, quoting.Err
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 2 || etag != "" && response.StatusCode == http.StatusNotModified {
		return response, nil
	}
	closeRead(response.Body)
	if response.StatusCode == http.StatusNotFound {
		return nil, &NotFoundError{"HTTP " + response.Status}
	}
	return nil, errors.New("HTTP " + response.Status)
}

func answers(env *states.Env, url string) bool {
	response, err := ask(env, http.MethodHead, Request{URL: url}, "")
	if err == nil {
		closeRead(response.Body)
	}
	return err == nil
}

// closeRead closes what was only read, where an error loses nothing.
func closeRead(reader io.Closer) { _ = reader.Close() }
