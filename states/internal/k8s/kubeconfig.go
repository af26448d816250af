package k8s

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"
	"k8s.io/client-go/transport"

	"formula/states"
)

// kubeconfig is one or more kubeconfig files. The first to define a name, or the current context, wins.
type kubeconfig struct {
	CurrentContext            string `yaml:"current-context"`
	Contexts, Clusters, Users []entry
}

// entry is a named context, cluster or user.
type entry struct {
	Name    string
	Context struct{ Cluster, User string }
	Cluster clusterEntry
	User    userEntry
	folder  string // what its relative paths start from
}

type clusterEntry struct {
	Server     string
	ServerName string  `yaml:"tls-server-name"`
	Insecure   bool    `yaml:"insecure-skip-tls-verify"`
	CA         string  `yaml:"certificate-authority"`
	CAData     encoded `yaml:"certificate-authority-data"`
	ProxyURL   string  `yaml:"proxy-url"`
}

type userEntry struct {
	Token, Username, Password, As string
	TokenFile                     string              `yaml:"tokenFile"`
	Certificate                   string              `yaml:"client-certificate"`
	CertificateData               encoded             `yaml:"client-certificate-data"`
	Key                           string              `yaml:"client-key"`
	KeyData                       encoded             `yaml:"client-key-data"`
	AsUID                         string              `yaml:"as-uid"`
	AsGroups                      []string            `yaml:"as-groups"`
	AsExtra                       map[string][]string `yaml:"as-user-extra"`
	AuthProvider                  any                 `yaml:"auth-provider"`
	Exec                          *plugin
}

// encoded is bytes written in base64.
type encoded []byte

func (e *encoded) UnmarshalText(text []byte) (err error) {
	*e, err = base64.StdEncoding.DecodeString(strings.Join(strings.Fields(string(text)), ""))
	return err
}

func (k *kubeconfig) add(text []byte, folder string) error {
	var file kubeconfig
	if err := yaml.Unmarshal(text, &file); err != nil {
		if _, quotesValues := errors.AsType[*yaml.TypeError](err); quotesValues {
			return errors.New("it is not laid out as a kubeconfig")
		}
		return err
	}
	for _, entries := range [][]entry{file.Clusters, file.Users} {
		for i := range entries {
			entries[i].folder = folder
		}
	}
	k.CurrentContext = cmp.Or(k.CurrentContext, file.CurrentContext)
	k.Contexts, k.Clusters, k.Users = append(k.Contexts, file.Contexts...), append(k.Clusters, file.Clusters...), append(k.Users, file.Users...)
	return nil
}

// find returns an empty entry for no name, since a context needs no user.
func find(entries []entry, kind, name string) (entry, error) {
	if name == "" {
		return entry{}, nil
	}
	for _, e := range entries {
		if e.Name == name {
			return e, nil
		}
	}
	return entry{}, fmt.Errorf("the kubeconfig has no %s named %s", kind, name)
}

func (e entry) path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(e.folder, name)
}

// server is the cluster of a context, or with "" of the current one. An address replaces the cluster's own.
func (k *kubeconfig) server(env *states.Env, context, address string) (*server, error) {
	chosen, noContext := find(k.Contexts, "context", cmp.Or(context, k.CurrentContext))
	cluster, noCluster := find(k.Clusters, "cluster", chosen.Context.Cluster)
	user, noUser := find(k.Users, "user", chosen.Context.User)
	if err := cmp.Or(noContext, noCluster, noUser); err != nil {
		return nil, err
	}
	c := cluster.Cluster
	s := &server{url: cmp.Or(address, c.Server)}
	if s.url == "" {
		return nil, errors.New("the kubeconfig names no server: set its current-context, or give context")
	}
	if c.ProxyURL != "" {
		s.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(c.ProxyURL) }
	}
	s.TLS = transport.TLSConfig{
		ServerName: c.ServerName, Insecure: c.Insecure, CAFile: cluster.path(c.CA), CAData: c.CAData,
		CertFile: user.path(user.User.Certificate), CertData: user.User.CertificateData, KeyFile: user.path(user.User.Key), KeyData: user.User.KeyData,
	}
	return s, s.logIn(env, user)
}

func (s *server) logIn(env *states.Env, user entry) error {
	u := user.User
	s.Impersonate = transport.ImpersonationConfig{UserName: u.As, UID: u.AsUID, Groups: u.AsGroups, Extra: u.AsExtra}
	if !strings.HasPrefix(s.endpoint(""), "https://") {
		return nil // kubectl sends no secret in the clear either
	}
	s.BearerToken, s.BearerTokenFile, s.Username, s.Password = u.Token, user.path(u.TokenFile), u.Username, u.Password
	switch {
	case u.AuthProvider != nil:
		return errors.New("formula does not support auth-provider in a kubeconfig; use an exec plugin")
	case u.Exec != nil && !s.HasTokenAuth() && !s.HasBasicAuth() && !s.HasCertAuth():
		return s.runPlugin(env, user)
	}
	return nil
}
