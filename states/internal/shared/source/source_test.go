package source

import (
	"errors"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func newEnv(t *testing.T, environ ...string) *states.Env {
	return &states.Env{Context: t.Context(), Host: host.New(environ), Opts: value.NewDict("cachedir", t.TempDir()), Saltenv: "base"}
}

// site counts the times that it sends its one file.
type site struct{ sent int }

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch w.Header().Set("ETag", `"1"`); {
	case r.URL.Path == "/moved":
		http.Redirect(w, r, "/file", http.StatusFound)
	case r.URL.Path == "/cut":
		w.Header().Set("Content-Length", "100")
	case r.URL.Path != "/file":
		http.NotFound(w, r)
	case r.Header.Get("If-None-Match") == `"1"`:
		w.WriteHeader(http.StatusNotModified)
	default:
		s.sent++
		_, _ = w.Write([]byte("content"))
	}
}

func TestADownloadIsRepeatedOnlyWhenItMayBeStale(t *testing.T) {
	digest, _ := Inline("content").Digest("md5")
	for want, requests := range map[int][]Request{1: {{Sum: Sum{"md5", digest}}, {Reuse: true}, {ETag: true}}, 2: {{}}} {
		for _, request := range requests {
			s, env := &site{}, newEnv(t)
			server := httptest.NewServer(s)
			request.URL = server.URL + "/moved"
			for range 2 {
				if file, err := Fetch(env, request); err != nil || file.Verify(Sum{"md5", digest}) != nil {
					t.Fatalf("%+v: %v", request, err)
				}
			}
			if server.Close(); s.sent != want {
				t.Errorf("%+v was sent %d times", request, s.sent)
			}
		}
	}
}

func TestFaultsNeverShowCredentials(t *testing.T) {
	server := httptest.NewServer(&site{})
	defer server.Close()
	base := strings.Replace(server.URL, "://", "://secret:secret@", 1)
	for _, request := range []Request{
		{URL: base + "/gone"}, {URL: base + "/cut"}, {URL: base + "/%zz"},
		{URL: base + "/file", Sum: sumOf(strings.Repeat("a", 32))},
		{URL: strings.Replace(base, "http", "ftp", 1) + "/file"},
	} {
		if _, err := Fetch(newEnv(t), request); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", request.URL, err)
		}
	}
	if got := Redact("https://me:se/cret@host/file"); got != "https://<redacted>@host/file" {
		t.Errorf("with a slash in the password: %s", got)
	}
}

func TestCertificatesAreVerifiedUnlessToldOtherwise(t *testing.T) {
	server := httptest.NewUnstartedServer(&site{})
	server.Config.ErrorLog = log.New(t.Output(), "", 0)
	server.StartTLS()
	defer server.Close()
	for _, insecure := range []bool{false, true} {
		if _, err := Fetch(newEnv(t), Request{URL: server.URL + "/file", Insecure: insecure}); (err == nil) != insecure {
			t.Errorf("insecure %v: %v", insecure, err)
		}
	}
}

func TestTheCacheHoldsEveryURL(t *testing.T) {
	env := newEnv(t)
	for _, source := range []string{"http://h/../../../../x", "http://../x", "http://h/x?../../../../y", "http://h"} {
		if path, err := CachePath(env, source); err != nil || !strings.HasPrefix(path, env.Opts.Text("cachedir")+"/extrn_files/base/") {
			t.Errorf("%s: %s, %v", source, path, err)
		}
	}
}

func TestFindSum(t *testing.T) {
	digest := func(letter string) string { return strings.Repeat(letter, 64) }
	listing := "# sums\r\n" + digest("a") + "  first\r\n" + digest("b") + " *dist/app.tgz\r\n" +
		"SHA256 (target) = " + digest("C") + "\r\nnamed " + digest("d")
	for _, c := range []struct{ name, target, url, want string }{
		{"", "", "http://h/pp.tgz", "a"},
		{"", "/opt/other", "http://h/app.tgz?v=1", "b"},
		{"", "/opt/target", "http://h/app.tgz", "c"},
		{"named", "/opt/target", "http://h/app.tgz", "d"},
	} {
		if got := findSum(listing, c.name, c.target, c.url); got != (Sum{"sha256", digest(c.want)}) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAMissingSourceDoesNotExist(t *testing.T) {
	if _, err := Fetch(newEnv(t), Request{URL: "file://" + t.TempDir() + "/nope"}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
