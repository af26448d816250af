package web

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/weburl"
)

func fetch(t *testing.T, url string) string {
	env := &states.Env{Context: t.Context(), Host: host.New(nil), Opts: value.NewDict()}
	response, err := Send(env, Request{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestAPasswordArrivesAsItWasMeant(t *testing.T) {
	for typed, meant := range map[string]string{
		"p@ss": "p@ss", "a/b+c=": "a/b+c=", "1#2?3": "1#2?3", "100%": "100%", "a b^{|}": "a b^{|}", "é:è": "é:è",
		"p%40ss": "p@ss", "x%41": "x%41",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != meant {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			_, _ = io.WriteString(w, r.URL.Path)
		}))
		if got := fetch(t, strings.Replace(server.URL, "://", "://me:"+typed+"@", 1)+"/a b@2"); got != "/a b@2" {
			t.Errorf("%s: got %q", typed, got)
		}
		server.Close()
	}
}

func TestARedirectToAnotherServerCarriesNoSecret(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "got "+r.Header.Get("Authorization")+r.Referer())
	}))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusFound))
	defer first.Close()
	if got := fetch(t, strings.Replace(first.URL, "://", "://me:word@", 1)+"/?token=1"); got != "got " {
		t.Error(got)
	}
}

func TestRedactHidesAnyPassword(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[a-z]([ -.0-~]*|[ -?A-~]*)`).Draw(t, "password")
		if got := weburl.Redact("https://me:" + password + "@host/f?t=1"); got != "https://<redacted>@host/f?<redacted>" {
			t.Fatal(got)
		}
	})
	for _, plain := range []string{"https://host/@scope/x", "http://host:80/a@b", "http://[::1]/a@b", "git@host:x"} {
		if got := weburl.Redact(plain); got != plain {
			t.Errorf("%s became %s", plain, got)
		}
	}
}
