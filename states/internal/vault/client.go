// Package vault reads and writes the key-value stores of HashiCorp Vault, with the login of the "vault" setting.
package vault

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"formula/jinja/json"
	"formula/jinja/value"
	"formula/states"
)

const (
	timeout      = 2 * time.Minute
	largestReply = 64 << 20
	mostHops     = 5
)

// client is one run's login. The token is kept in memory alone.
type client struct {
	http      *http.Client
	url       string
	namespace string
	auth      *value.Dict

	mutex  sync.Mutex
	token  string
	stores []store
}

// session is what a run keeps.
type session struct {
	sync.Mutex
	client *client
}

// statusError is a reply that is no success.
type statusError struct {
	status int
	words  string // Vault's
}

func (e *statusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("Vault answered %d %s: %s", e.status, http.StatusText(e.status), e.words), ": ")
}

func hasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*statusError](err)
	return ok && refusal.status == status
}

// connect logs in, the first time that a run needs Vault.
func connect(env *states.Env) (*client, error) {
	s := states.Kept[session](env.Run)
	s.Lock()
	defer s.Unlock()
	if s.client != nil {
		return s.client, nil
	}
	c, err := newClient(env)
	if err == nil {
		err = c.logIn(env)
	}
	if err != nil {
		return nil, err
	}
	s.client = c
	return c, nil
}

// newClient reads the setting as Salt 3006 has it, or with a "server" key as from 3007.
func newClient(env *states.Env) (*client, error) {
	settings := env.Opts.Child("vault")
	server := cmp.Or(settings.Child("server"), settings)
	switch {
	case server.Text("url") == "":
		return nil, errors.New("the setting vault:url is missing")
	case settings.Text("config_location") == "master":
		return nil, errors.New("vault:config_location is 'master', and formula has none to ask for a token; give vault:auth")
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute}
	transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: server.Get("verify") == false}
	if bundle, ok := server.Get("verify").(string); ok && bundle != "default" {
		pool, err := certificates(env, bundle)
		if err != nil {
			return nil, fmt.Errorf("vault:verify: %w", err)
		}
		transport.TLSClientConfig.RootCAs = pool
	}
	return &client{
		http:      &http.Client{Transport: transport, Timeout: timeout, CheckRedirect: checkRedirect},
		url:       strings.TrimRight(server.Text("url"), "/"),
		namespace: server.Text("namespace"),
		auth:      settings.Child("auth"),
	}, nil
}

// certificates reads a file's path, or PEM text itself.
func certificates(env *states.Env, bundle string) (*x509.CertPool, error) {
	text := []byte(bundle)
	if !strings.HasPrefix(bundle, "-----BEGIN") {
		content, err := env.Host.ReadFile(bundle)
		if err != nil {
			return nil, err
		}
		text = content
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, errors.New("it holds no certificate")
	}
	return pool, nil
}

// checkRedirect lets a standby server send us, token and all, to the active one.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > mostHops {
		return errors.New("too many redirects")
	}
	if via[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("a redirect would send the token unencrypted")
	}
	return nil
}

func (c *client) logIn(env *states.Env) error {
	env.Run.AddSecret(value.NewList(c.auth.Get("token"), c.auth.Get("secret_id")))
	token := c.auth.Text("token")
	switch method := cmp.Or(c.auth.Text("method"), "token"); method {
	case "token":
		if token == "" {
			return errors.New("the setting vault:auth:token is missing or empty")
		}
	case "approle":
		credentials := value.NewDict("role_id", c.auth.Text("role_id"))
		if c.auth.Flag("secret_id") {
			credentials.Set("secret_id", c.auth.Text("secret_id"))
		}
		path := "auth/" + cmp.Or(c.auth.Text("approle_mount"), "approle") + "/login"
		reply, err := c.send(env, "", http.MethodPost, path, credentials)
		if err != nil {
			return fmt.Errorf("the AppRole login failed: %w", err)
		}
		token = reply.Child("auth").Text("client_token")
		env.Run.AddSecret(token)
	default:
		return fmt.Errorf("the vault:auth:method '%s' is not supported; formula has token and approle", method)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.token = strings.TrimSpace(token)
	return nil
}

func (c *client) currentToken() string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.token
}

// errBadToken is not a statusError, so that nothing takes it for a secret that this host may not see.
var errBadToken = errors.New("Vault does not accept the token; it may have expired")

// request makes one call. Vault answers 403 both to a bad token and for a forbidden path, so it then asks which.
func (c *client) request(env *states.Env, method, path string, body *value.Dict) (*value.Dict, error) {
	reply, err := c.send(env, c.currentToken(), method, path, body)
	if !hasStatus(err, http.StatusForbidden) {
		return reply, err
	}
	if c.auth.Text("method") == "approle" { // its tokens may be good for little time, or for few uses
		if err := c.logIn(env); err != nil {
			return nil, err
		}
		return c.send(env, c.currentToken(), method, path, body)
	}
	if _, unknown := c.send(env, c.currentToken(), http.MethodGet, "auth/token/lookup-self", nil); unknown != nil {
		return nil, errBadToken
	}
	return nil, err
}

func (c *client) send(env *states.Env, token, method, path string, body *value.Dict) (*value.Dict, error) {
	var payload string
	if body != nil {
		text, err := json.Dump(body, json.Options{})
		if err != nil {
			return nil, err
		}
		payload = text
	}
	request, err := http.NewRequestWithContext(env.Context, method, c.url+"/v1/"+path, strings.NewReader(payload))
	if err != nil {
		return nil, err
	}
	for name, text := range map[string]string{"X-Vault-Token": token, "X-Vault-Namespace": c.namespace} {
		if text != "" {
			request.Header.Set(name, text)
		}
	}
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach Vault at %s: %w", request.URL.Host, failure.Err)
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return readReply(response)
}

func readReply(response *http.Response) (*value.Dict, error) {
	text, err := io.ReadAll(io.LimitReader(response.Body, largestReply))
	if err != nil {
		return nil, fmt.Errorf("Vault's reply was cut short: %w", err)
	}
	if response.StatusCode == http.StatusNoContent {
		return nil, nil
	}
	parsed, _ := json.Load(string(text)) // its error could quote a secret
	reply, ok := parsed.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("the reply (%s) is not Vault's; check vault:url", response.Status)
	}
	if response.StatusCode != http.StatusOK {
		words := strings.Join(value.Strs(value.OneOrMany(reply.Get("errors"))), "; ")
		return nil, &statusError{response.StatusCode, strings.Join(strings.Fields(words), " ")}
	}
	return reply, nil
}
