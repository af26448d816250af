// Package web is the one HTTP client of a run, with its proxies, certificates and time limits.
package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"formula/jinja/value"
	"formula/states"
)

// longestSilence is how long a server may send nothing before it is given up.
const longestSilence = 2 * time.Minute

// Security says whom a client trusts, and who it says it is. The zero value is the run's own settings.
type Security struct {
	Insecure bool   // verify_ssl is false
	Bundle   string // a file of certificate authorities, in place of the ca_bundle setting
	// Certificate and Key are the client's own files. Without a Key, the first holds both.
	Certificate, Key string
}

func (s Security) config(env *states.Env) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: s.Insecure}
	if bundle := cmp.Or(s.Bundle, env.Opts.Text("ca_bundle")); bundle != "" {
		certificates, err := env.Host.ReadFile(bundle)
		if err != nil {
			return nil, fmt.Errorf("ca_bundle: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("ca_bundle: %s holds no certificate", bundle)
		}
	}
	if s.Certificate != "" {
		pair, err := tls.LoadX509KeyPair(env.Host.Path(s.Certificate), env.Host.Path(cmp.Or(s.Key, s.Certificate)))
		if err != nil {
			return nil, fmt.Errorf("cert: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Client is NewClient for a caller that only chooses whether certificates are checked.
func Client(env *states.Env, insecure bool) (*http.Client, error) {
	return NewClient(env, Security{Insecure: insecure})
}

// NewClient returns an HTTP client with the run's proxies, certificates and time limits.
func NewClient(env *states.Env, security Security) (*http.Client, error) {
	config, err := security.config(env)
	if err != nil {
		return nil, err
	}
	connecting := seconds(env, "http_connect_timeout", 20)
	proxyFor := proxies(env).ProxyFunc()
	return &http.Client{
		Timeout:       seconds(env, "http_request_timeout", 3600),
		CheckRedirect: followRedirect,
		Transport: &http.Transport{
			Proxy:               func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) },
			DialContext:         dialer(connecting),
			TLSClientConfig:     config,
			TLSHandshakeTimeout: connecting,
			DisableKeepAlives:   true,
			DisableCompression:  true, // some servers label a .gz as encoded, and its hash is of the .gz
		},
	}, nil
}

func seconds(env *states.Env, option string, fallback float64) time.Duration {
	if n, ok := value.AsFloat(env.Opts.Get(option)); ok && n > 0 {
		fallback = n
	}
	return time.Duration(fallback * float64(time.Second))
}

func dialer(limit time.Duration) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: limit}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn}, nil
	}
}

// watchedConn fails a read that stalls.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(longestSilence)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

// ConfiguredProxy is the URL that the minion's proxy_host and its kin give, or "".
func ConfiguredProxy(env *states.Env) string {
	name := env.Opts.Text("proxy_host")
	if name == "" || !env.Opts.Flag("proxy_port") {
		return ""
	}
	address := net.JoinHostPort(strings.TrimPrefix(name, "http://"), env.Opts.Text("proxy_port"))
	proxy := url.URL{Scheme: "http", Host: address}
	if user := env.Opts.Text("proxy_username"); user != "" {
		proxy.User = url.UserPassword(user, env.Opts.Text("proxy_password"))
	}
	return proxy.String()
}

// proxies are the configured one, or else those of the usual variables.
func proxies(env *states.Env) *httpproxy.Config {
	if proxy := ConfiguredProxy(env); proxy != "" {
		except := strings.Join(value.Strs(value.OneOrMany(env.Opts.Get("no_proxy"))), ",")
		return &httpproxy.Config{HTTPProxy: proxy, HTTPSProxy: proxy, NoProxy: except}
	}
	variable := func(name string) string {
		if text := env.Host.Getenv(name); text != "" {
			return text
		}
		return env.Host.Getenv(strings.ToUpper(name))
	}
	return &httpproxy.Config{
		HTTPProxy:  variable("http_proxy"),
		HTTPSProxy: variable("https_proxy"),
		NoProxy:    variable("no_proxy"),
	}
}
