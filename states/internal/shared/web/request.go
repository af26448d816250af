package web

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"formula/states"
	"formula/states/weburl"
)

// Request is an HTTP request. Only URL is needed.
type Request struct {
	Method string
	URL    string
	Header http.Header
	Body   string
	Security
}

// Send returns the response, whatever its status. Its errors never quote the URL.
func Send(env *states.Env, request Request) (*http.Response, error) {
	client, err := NewClient(env, request.Security)
	if err != nil {
		return nil, err
	}
	address, typed, err := weburl.Parse(request.URL)
	if err != nil {
		return nil, err
	}
	user, password, _ := strings.Cut(typed, ":")
	decodedUser := unescaped(user)
	decodedPassword := unescaped(password)
	response, err := request.send(env, client, address, decodedUser, decodedPassword)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	if decodedUser == user && decodedPassword == password {
		return response, nil
	}
	// The standard reads %41 in a password as A, but Salt sends it as it stands, and its users rely on that.
	response.Body.Close()
	return request.send(env, client, address, user, password)
}

func unescaped(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

func (r Request) send(env *states.Env, c *http.Client, to *url.URL, user, password string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(env.Context, r.Method, to.String(), strings.NewReader(r.Body))
	if err != nil {
		return nil, weburl.ErrInvalid
	}
	if r.Header != nil {
		request.Header = r.Header.Clone()
		request.Host = r.Header.Get("Host")
	}
	if user != "" || password != "" {
		request.SetBasicAuth(user, password)
	}
	response, err := c.Do(request)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, fmt.Errorf("[SSL: CERTIFICATE_VERIFY_FAILED] %w", err) // the words that Salt's users search for
	}
	if err != nil && strings.Contains(err.Error(), "Location header") {
		return nil, errors.New("it redirects to something that is not a valid URL") // net/http quotes that URL
	}
	return response, err
}

// followRedirect sends credentials again to the server that they were meant for, and to no other.
func followRedirect(next *http.Request, before []*http.Request) error {
	const mostRedirects = 20
	if len(before) > mostRedirects {
		return fmt.Errorf("stopped after %d redirects", mostRedirects)
	}
	first := before[0]
	next.Header.Del("Referer") // it would hand the query, and any token in it, to the next server
	next.Header.Del("Authorization")
	if login := first.Header.Get("Authorization"); login != "" && isSameServer(first.URL, next.URL) {
		next.Header.Set("Authorization", login)
	}
	return nil
}

// isSameServer also allows the usual step up from http to https.
func isSameServer(from, to *url.URL) bool {
	if !strings.EqualFold(from.Hostname(), to.Hostname()) {
		return false
	}
	step := endpoint(from) + " " + endpoint(to)
	return endpoint(from) == endpoint(to) || step == "http:80 https:443"
}

// endpoint is the scheme and the port, such as "https:443".
func endpoint(address *url.URL) string {
	switch {
	case address.Port() != "":
		return address.Scheme + ":" + address.Port()
	case address.Scheme == "https":
		return "https:443"
	}
	return "http:80"
}
