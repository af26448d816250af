// Package weburl reads URLs as people type them, and hides their secrets.
package weburl

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// ErrInvalid does not quote the URL, which may hold a password.
var ErrInvalid = errors.New("it is not a valid URL")

// parts is a URL cut around its credentials.
type parts struct {
	scheme string
	login  string // USER or USER:PASSWORD, as it was typed
	rest   string // from the host on
}

// split finds the credentials even where a password has /, ?, # or @ that its owner did not escape.
func split(address string) (p parts, isURL bool) {
	p.scheme, p.rest, isURL = strings.Cut(address, "://")
	first := strings.IndexByte(p.rest, '@')
	if first < 0 || endsAuthority(p.rest[:first]) {
		return p, isURL
	}
	toPath, _, _ := strings.Cut(p.rest[first:], "/")
	if before, _, hasQuery := strings.Cut(toPath, "?"); hasQuery && !strings.Contains(p.rest[first:], "/") {
		toPath = before
	}
	last := first + strings.LastIndexByte(toPath, '@')
	p.login = p.rest[:last]
	p.rest = p.rest[last+1:]
	return p, isURL
}

// endsAuthority says whether the text before an @ is HOST[:PORT] and more, so that the @ is in the path or query.
func endsAuthority(text string) bool {
	end := strings.IndexAny(text, "/?#")
	if end < 0 {
		return false
	}
	_, port, hasColon := strings.Cut(text[:end], ":")
	isPort := port != "" && strings.Trim(port, "0123456789") == "" && text[end] == '/'
	return !hasColon || isPort || text[0] == '['
}

// Parse reads a URL as people type one, and returns its credentials apart: USER or USER:PASSWORD, or "".
func Parse(address string) (parsed *url.URL, login string, err error) {
	p, _ := split(strings.TrimSpace(address))
	path, query, hasQuery := strings.Cut(strings.ReplaceAll(p.rest, " ", "%20"), "?")
	if _, err := url.PathUnescape(path); err != nil {
		path = strings.ReplaceAll(path, "%", "%25")
	}
	if hasQuery {
		path += "?" + query
	}
	parsed, err = url.Parse(p.scheme + "://" + path)
	if err != nil || parsed.Host == "" {
		return nil, "", ErrInvalid
	}
	return parsed, p.login, nil
}

// Redact hides the credentials and the query of a URL, since a query often holds a token.
func Redact(address string) string {
	p, isURL := split(address)
	if !isURL {
		return address
	}
	shown := p.scheme + "://"
	if p.login != "" {
		shown += "<redacted>@"
	}
	if path, _, hasQuery := strings.Cut(p.rest, "?"); hasQuery {
		return shown + path + "?<redacted>"
	}
	return shown + p.rest
}

var addressPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[a-z][a-z0-9+]*://\S+`) })

// RedactAll hides the secrets of every address in a text, such as a program's message or a state's name.
func RedactAll(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return addressPattern().ReplaceAllStringFunc(text, func(address string) string {
		if strings.HasPrefix(address, "salt://") || strings.HasPrefix(address, "file://") {
			return address
		}
		return Redact(address)
	})
}
