package k8s

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"k8s.io/client-go/rest"

	"formula/jinja/value"
	"formula/states"
	"formula/states/kube"
)

const (
	masterFile   = "/etc/kubernetes/config"
	insecurePort = "http://127.0.0.1:8080"
)

// Credentials are the arguments that name a kubeconfig.
type Credentials struct {
	Kubeconfig     string
	KubeconfigData string
	Context        string
}

func (c Credentials) given() bool { return c.Kubeconfig != "" || c.KubeconfigData != "" }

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

func (t target) connect(env *states.Env) (*rest.RESTClient, error) {
	config, err := t.config(env)
	if err != nil {
		return nil, err
	}
	return kube.NewClient(config)
}

// config tries the arguments, then the settings, then the environment's kubeconfig, and then the pod's own account.
func (t target) config(env *states.Env) (config *rest.Config, err error) {
	if t.given() {
		return t.fromKubeconfig(env)
	}
	if t.url == "" && t.legacy {
		t.url, err = configuredMaster(env)
		if err != nil {
			return nil, err
		}
	}
	if t.url != "" {
		return &rest.Config{Host: t.url}, nil
	}
	t.Kubeconfig = option(env, "kubernetes.kubeconfig")
	if t.Kubeconfig == "" {
		t.KubeconfigData = option(env, "kubernetes.kubeconfig-data")
	}
	t.Kubeconfig = cmp.Or(t.Kubeconfig, env.Host.Getenv("KUBECONFIG"))
	if t.given() {
		return t.fromKubeconfig(env)
	}
	if pod := kube.InCluster(env.Host); pod != nil {
		return pod, nil
	}
	if t.legacy {
		return &rest.Config{Host: insecurePort}, nil
	}
	return nil, errors.New("no cluster is configured: give kubeconfig or kubeconfig_data, or set kubernetes.kubeconfig")
}

func (t target) fromKubeconfig(env *states.Env) (*rest.Config, error) {
	kubeconfig := kube.Kubeconfig{
		Paths:   t.Kubeconfig,
		Context: cmp.Or(t.Context, option(env, "kubernetes.context")),
		Server:  t.url,
	}
	if t.KubeconfigData != "" {
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(t.KubeconfigData), ""))
		if err != nil {
			return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
		}
		kubeconfig.Data = data
	}
	return kubeconfig.Load(env.Host)
}

// configuredMaster finds the API server's URL in the environment, the settings or a KUBE_MASTER="--master=URL" line.
func configuredMaster(env *states.Env) (string, error) {
	url := cmp.Or(env.Host.Getenv("KUBERNETES_MASTER"), option(env, "k8s:master"))
	if url != "" {
		return url, nil
	}
	path := cmp.Or(option(env, "k8s:config"), masterFile)
	text, err := env.Host.ReadFile(path)
	if path == masterFile && errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	for line := range strings.Lines(string(text)) {
		_, flag, found := strings.Cut(line, "--master=")
		if found && strings.HasPrefix(strings.TrimLeft(line, "\uFEFF \t"), "KUBE_MASTER=") {
			url, _, _ = strings.Cut(strings.TrimRight(flag, "\"' \r\n"), " ")
		}
	}
	return url, err
}
