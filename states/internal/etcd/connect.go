package etcd

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

const requestTimeout = 20 * time.Second

// Server are the arguments that say which etcd to use. Each overrides the profile's etcd.* setting of the same name.
type Server struct {
	Profile    string
	Host       string
	Port       string
	Username   string
	Password   string
	CA         string
	ClientKey  string
	ClientCert string
	EncodeKeys bind.Unsupported
	RawKeys    bind.Unsupported
	RawValues  bind.Unsupported
	Extra      *value.Dict `arg:",extra"`
}

// entry is a key with its value, or a directory.
type entry struct {
	key   string
	value any
	dir   bool
}

// store is one of etcd's two APIs, which hold separate keys.
type store interface {
	// read returns the entry at key, if any, and with recurse all that lie below it.
	read(key string, recurse bool) ([]entry, error)
	// write sets an entry, which lasts for ttl seconds unless that is 0.
	write(e entry, ttl int) error
	remove(key string, recurse bool) (removed bool, err error)
	// stored is v as it would be read back.
	stored(v any) any
}

// settings returns the profile, from the configuration or else pillar. With no profile, they are at the top level.
func (s *Server) settings(env *states.Env) (*value.Dict, error) {
	all := env.Pillar.Child("master").Copy()
	all.Update(env.Pillar)
	all.Update(env.Opts)
	if s.Profile == "" {
		return all, nil
	}
	if profile := all.Child(s.Profile); profile != nil {
		return profile, nil
	}
	return nil, fmt.Errorf("the etcd profile '%s' is in neither the configuration nor pillar", s.Profile)
}

func (s *Server) open(env *states.Env) (store, error) {
	settings, err := s.settings(env)
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"etcd.encode_keys", "etcd.raw_keys", "etcd.raw_values"} {
		if settings.Flag(key) {
			return nil, fmt.Errorf("formula does not support the setting '%s'", key)
		}
	}
	setting := func(given, key string) string { return cmp.Or(given, settings.Text("etcd."+key)) }
	transport := &http.Transport{DisableKeepAlives: true}
	hostName := cmp.Or(setting(s.Host, "host"), "127.0.0.1")
	c := connection{
		env:      env,
		client:   &http.Client{Transport: transport, Timeout: requestTimeout},
		scheme:   "http",
		address:  net.JoinHostPort(hostName, cmp.Or(setting(s.Port, "port"), "2379")),
		username: setting(s.Username, "username"),
		password: setting(s.Password, "password"),
	}
	ca := setting(s.CA, "ca")
	cert := setting(s.ClientCert, "client_cert")
	if ca != "" || cert != "" {
		c.scheme = "https"
		transport.TLSClientConfig, err = tlsConfig(env, ca, cert, setting(s.ClientKey, "client_key"))
		if err != nil {
			return nil, fmt.Errorf("cannot set up TLS for etcd: %w", err)
		}
	}
	if settings.Has("etcd.require_v2") && !settings.Flag("etcd.require_v2") {
		return openV3(c, !settings.Has("etcd.encode_values") || settings.Flag("etcd.encode_values"))
	}
	return v2{c}, nil
}

func tlsConfig(env *states.Env, ca, cert, key string) (*tls.Config, error) {
	config := &tls.Config{}
	if ca != "" {
		text, err := env.Host.ReadFile(ca)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, errors.New(ca + " holds no PEM certificate")
		}
	}
	if cert != "" {
		pair, err := keyPair(env, cert, cmp.Or(key, cert))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func keyPair(env *states.Env, certPath, keyPath string) (tls.Certificate, error) {
	cert, certErr := env.Host.ReadFile(certPath)
	key, keyErr := env.Host.ReadFile(keyPath)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(cert, key)
}

// connection is an etcd server, and how to sign in to it.
type connection struct {
	env                *states.Env
	client             *http.Client
	scheme, address    string
	username, password string
}

// refusal is an error in etcd's own words.
type refusal struct {
	ErrorCode      int // in version 2
	Message, Cause string
}

func (r *refusal) Error() string {
	return strings.TrimSuffix("etcd refused: "+r.Message+": "+r.Cause, ": ")
}

func (c connection) send(method, path string, header http.Header, body string, reply any) error {
	url := c.scheme + "://" + c.address + path
	request, err := http.NewRequestWithContext(c.env.Context, method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	response, err := c.client.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach etcd: %w", err)
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, value.MaxBytes))
	if response.StatusCode < http.StatusMultipleChoices {
		if err := decoder.Decode(reply); err != nil {
			return fmt.Errorf("%s did not answer as etcd does: %w", c.address, err)
		}
		return nil
	}
	if refused := new(refusal); decoder.Decode(refused) == nil && refused.Message != "" {
		return refused
	}
	if response.StatusCode == http.StatusNotFound && strings.HasPrefix(path, v2Keys) {
		return fmt.Errorf("etcd at %s does not serve API version 2; "+
			"set etcd.require_v2 to false, or start it with --enable-v2", c.address)
	}
	return fmt.Errorf("etcd at %s answered %s", c.address, response.Status)
}
