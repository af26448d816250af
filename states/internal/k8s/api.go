package k8s

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"k8s.io/client-go/transport"

	"formula/states"
)

const requestTimeout = 20 * time.Second

// server is an API server, and how to prove to each other who we are.
// Only client-go's transport is linked: its rest and clientcmd packages would add 4.5 MB, and a millisecond to every start.
type server struct {
	url string
	transport.Config
}

// endpoint is the URL of a path. An address with no scheme means https only if there are certificates, as it does to kubectl.
func (s *server) endpoint(path string) string {
	url := strings.TrimRight(s.url, "/") + path
	switch {
	case strings.Contains(s.url, "://"):
		return url
	case s.HasCA() || s.HasCertAuth() || s.TLS.Insecure:
		return "https://" + url
	}
	return "http://" + url
}

// carrier keeps no connection open, unlike transport.New's, which are shared by the whole process.
func (s *server) carrier() (http.RoundTripper, error) {
	security, err := transport.TLSConfigFor(&s.Config)
	if err != nil {
		return nil, err
	}
	base := &http.Transport{TLSClientConfig: security, Proxy: s.Proxy, DisableKeepAlives: true}
	if base.Proxy == nil {
		base.Proxy = http.ProxyFromEnvironment
	}
	s.UserAgent = "formula"
	return transport.HTTPWrappersForConfig(&s.Config, base)
}

// ask sends body, unless it is nil, and reads the answer into reply. A refusal is an error in the server's own words.
func (s *server) ask(env *states.Env, method, path string, body, reply any) error {
	var content []byte
	carrier, err := s.carrier()
	if err == nil && body != nil {
		content, err = json.Marshal(body)
	}
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(env.Context, method, s.endpoint(path), bytes.NewReader(content))
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	// The transport adds the token to every request, so a redirect would hand it to another host.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Transport: carrier, Timeout: requestTimeout, CheckRedirect: stay}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusal(response)
	}
	if err := json.NewDecoder(response.Body).Decode(reply); err != nil {
		return fmt.Errorf("the answer is not an API server's: %w", err)
	}
	return nil
}

func refusal(response *http.Response) error {
	const longest = 1 << 16
	var status struct{ Message string }
	_ = json.NewDecoder(io.LimitReader(response.Body, longest)).Decode(&status) // a proxy answers with no Status object
	return errors.New(cmp.Or(status.Message, "the server answered "+response.Status))
}
