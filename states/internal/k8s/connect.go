package k8s

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"formula/jinja/value"
	"formula/states"
)

const (
	requestTimeout = 20 * time.Second
	serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount"
	masterFile     = "/etc/kubernetes/config"
	insecurePort   = "http://127.0.0.1:8080"
)

// Credentials are the arguments that name a kubeconfig.
type Credentials struct {
	Kubeconfig     string
	KubeconfigData string
	Context        string
}

// target is what the arguments say about reaching a cluster.
type target struct {
	Credentials
	url    string
	legacy bool // a k8s.* name, which also looks where the first Kubernetes releases kept the master's URL
}

// option reads a setting from the configuration, grains or pillar.
func option(env *states.Env, key string) string {
	found, err := env.Call("config.get", value.Positional(key))
	if err != nil {
		value.Abort(err)
	}
	text, _ := value.AsText(found)
	return text
}

// config tries the arguments, then the settings, then the environment's kubeconfig, and then the pod's own account.
func (t target) config(env *states.Env) (*rest.Config, error) {
	if t.Kubeconfig != "" || t.KubeconfigData != "" {
		return t.fromKubeconfig(env)
	}
	if t.url == "" && t.legacy {
		var err error
		if t.url, err = configuredMaster(env); err != nil {
			return nil, err
		}
	}
	if t.url != "" {
		return &rest.Config{Host: t.url}, nil
	}
	if t.Kubeconfig = option(env, "kubernetes.kubeconfig"); t.Kubeconfig == "" {
		t.KubeconfigData = option(env, "kubernetes.kubeconfig-data")
	}
	variables := env.Host.Environ
	t.Kubeconfig = cmp.Or(t.Kubeconfig, variables.Get("KUBECONFIG"))
	switch address, port := variables.Get("KUBERNETES_SERVICE_HOST"), variables.Get("KUBERNETES_SERVICE_PORT"); {
	case t.Kubeconfig != "" || t.KubeconfigData != "":
		return t.fromKubeconfig(env)
	case address != "" && port != "":
		return &rest.Config{
			Host: "https://" + net.JoinHostPort(address, port), BearerTokenFile: serviceAccount + "/token",
			TLSClientConfig: rest.TLSClientConfig{CAFile: serviceAccount + "/ca.crt"},
		}, nil
	case t.legacy:
		return &rest.Config{Host: insecurePort}, nil
	}
	return nil, errors.New("no cluster is configured: give kubeconfig or kubeconfig_data, or set kubernetes.kubeconfig")
}

func (t target) fromKubeconfig(env *states.Env) (*rest.Config, error) {
	rules := &clientcmd.ClientConfigLoadingRules{}
	for _, path := range filepath.SplitList(t.Kubeconfig) {
		rules.Precedence = append(rules.Precedence, env.Host.Path(path))
	}
	if len(rules.Precedence) == 1 {
		rules.ExplicitPath = rules.Precedence[0] // so that a missing file is an error
	}
	loaded, err := rules.Load()
	if t.KubeconfigData != "" {
		var text []byte
		if text, err = base64.StdEncoding.DecodeString(strings.Join(strings.Fields(t.KubeconfigData), "")); err == nil {
			loaded, err = clientcmd.Load(text)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	overrides := &clientcmd.ConfigOverrides{CurrentContext: cmp.Or(t.Context, option(env, "kubernetes.context"))}
	overrides.ClusterInfo.Server = t.url
	return clientcmd.NewDefaultClientConfig(*loaded, overrides).ClientConfig()
}

// configuredMaster finds the API server's URL in the environment, the settings or a KUBE_MASTER="--master=URL" line.
func configuredMaster(env *states.Env) (string, error) {
	if url := cmp.Or(env.Host.Environ.Get("KUBERNETES_MASTER"), option(env, "k8s:master")); url != "" {
		return url, nil
	}
	path := cmp.Or(option(env, "k8s:config"), masterFile)
	text, err := os.ReadFile(env.Host.Path(path))
	if path == masterFile && errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	url := ""
	for line := range strings.Lines(string(text)) {
		if _, rest, found := strings.Cut(line, "--master="); found && strings.HasPrefix(strings.TrimLeft(line, "\uFEFF \t"), "KUBE_MASTER=") {
			url, _, _ = strings.Cut(strings.TrimRight(rest, "\"' \r\n"), " ")
		}
	}
	return url, err
}
