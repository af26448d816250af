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
	"formula/states/internal/shared/checksum"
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
	case r.URL.Path == "/nothing":
		w.WriteHeader(http.StatusNoContent)
	case r.URL.Path == "/part":
		w.WriteHeader(http.StatusPartialContent)
		_, _ = w.Write([]byte("cont"))
	case r.URL.Path == "/silent":
		w.(http.Flusher).Flush()
	case r.URL.Path == "/empty":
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
	sum := checksum.Sum{Type: "md5", Digest: digest}
	for want, requests := range map[int][]Request{1: {{Sum: sum}, {Reuse: true}, {ETag: true}}, 2: {{}}} {
		for _, request := range requests {
			s, env := &site{}, newEnv(t)
			server := httptest.NewServer(s)
			request.URL = server.URL + "/moved"
			for range 2 {
				if file, err := Fetch(env, request); err != nil || file.Verify(sum) != nil {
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
		{URL: base + "/gone?token=secret"}, {URL: base + "/cut?token=secret"}, {URL: base + "/%zz"},
		{URL: base + "/file", Sum: checksum.Sum{Type: "md5", Digest: strings.Repeat("a", 32)}},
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

func TestAMissingSourceDoesNotExist(t *testing.T) {
	if _, err := Fetch(newEnv(t), Request{URL: "file://" + t.TempDir() + "/nope"}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAWholeReplyIsContent(t *testing.T) {
	server := httptest.NewServer(&site{})
	defer server.Close()
	wholeness := map[string]bool{"/nothing": false, "/part": false, "/cut": false, "/silent": false, "/empty": true}
	for path, isWhole := range wholeness {
		if _, err := Fetch(newEnv(t), Request{URL: server.URL + path}); (err == nil) != isWhole {
			t.Errorf("%s: %v", path, err)
		}
	}
}
