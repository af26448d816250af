// Package kube reaches a Kubernetes API server as kubectl does, through client-go.
package kube

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"formula/states/host"
)

// Kubeconfig names a kubeconfig, and a cluster in it.
type Kubeconfig struct {
	Paths   string // one file, or a list as in KUBECONFIG
	Data    []byte // the text of a kubeconfig, in place of Paths
	Context string // "" for the current one
	Server  string // replaces the cluster's address, unless it is ""
}

// Load reads the kubeconfig. Relative paths and a credential plugin's variables are the reader's.
func (k Kubeconfig) Load(reader host.Reader) (*rest.Config, error) {
	merged, err := k.read(reader)
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	overrides := &clientcmd.ConfigOverrides{ClusterInfo: api.Cluster{Server: k.Server}}
	config, err := clientcmd.NewNonInteractiveClientConfig(*merged, k.Context, overrides, nil).ClientConfig()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, errors.New("the kubeconfig names no server: set its current-context, or give context")
	case err != nil:
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	case config.AuthProvider != nil:
		return nil, errors.New("formula does not support auth-provider in a kubeconfig; use an exec plugin")
	}
	if config.ExecProvider != nil {
		preparePlugin(config.ExecProvider, reader)
	}
	return config, nil
}

// read skips a missing file only in a list of several, as kubectl does.
func (k Kubeconfig) read(reader host.Reader) (*api.Config, error) {
	if k.Data != nil {
		return clientcmd.Load(k.Data)
	}
	var rules clientcmd.ClientConfigLoadingRules
	for _, path := range filepath.SplitList(k.Paths) {
		rules.Precedence = append(rules.Precedence, reader.Path(path))
	}
	if len(rules.Precedence) == 1 {
		rules.ExplicitPath = rules.Precedence[0]
	}
	return rules.Load()
}

// preparePlugin gives a credential plugin the run's variables, which client-go would take from the process.
func preparePlugin(plugin *api.ExecConfig, reader host.Reader) {
	var variables []api.ExecEnvVar
	for _, pair := range reader.Settings().Environ.Pairs() {
		name, text, _ := strings.Cut(pair, "=")
		variables = append(variables, api.ExecEnvVar{Name: name, Value: text})
	}
	plugin.Env = append(variables, plugin.Env...)
	if path := reader.Which(plugin.Command); path != "" {
		plugin.Command = path
	}
	plugin.StdinUnavailable = true
	plugin.StdinUnavailableMessage = "formula asks no questions"
}

// InCluster returns the account of the pod that the reader's variables describe, or nil outside a pod.
func InCluster(reader host.Reader) *rest.Config {
	const account = "/var/run/secrets/kubernetes.io/serviceaccount"
	address := reader.Getenv("KUBERNETES_SERVICE_HOST")
	port := reader.Getenv("KUBERNETES_SERVICE_PORT")
	if address == "" || port == "" {
		return nil
	}
	return &rest.Config{
		Host:            "https://" + net.JoinHostPort(address, port),
		BearerTokenFile: account + "/token",
		TLSClientConfig: rest.TLSClientConfig{CAFile: account + "/ca.crt"},
	}
}
