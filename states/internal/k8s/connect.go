package k8s

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/transport"

	"formula/jinja/value"
	"formula/states"
)

const (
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

// server tries the arguments, then the settings, then the environment's kubeconfig, and then the pod's own account.
func (t target) server(env *states.Env) (*server, error) {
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
		return &server{url: t.url}, nil
	}
	if t.Kubeconfig = option(env, "kubernetes.kubeconfig"); t.Kubeconfig == "" {
		t.KubeconfigData = option(env, "kubernetes.kubeconfig-data")
	}
	variables := env.Host.Settings().Environ
	t.Kubeconfig = cmp.Or(t.Kubeconfig, variables.Get("KUBECONFIG"))
	switch address, port := variables.Get("KUBERNETES_SERVICE_HOST"), variables.Get("KUBERNETES_SERVICE_PORT"); {
	case t.Kubeconfig != "" || t.KubeconfigData != "":
		return t.fromKubeconfig(env)
	case address != "" && port != "":
		return &server{
			url:    "https://" + net.JoinHostPort(address, port),
			Config: transport.Config{BearerTokenFile: serviceAccount + "/token", TLS: transport.TLSConfig{CAFile: serviceAccount + "/ca.crt"}},
		}, nil
	case t.legacy:
		return &server{url: insecurePort}, nil
	}
	return nil, errors.New("no cluster is configured: give kubeconfig or kubeconfig_data, or set kubernetes.kubeconfig")
}

func (t target) fromKubeconfig(env *states.Env) (*server, error) {
	var loaded kubeconfig
	if err := t.load(env, &loaded); err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	return loaded.server(env, cmp.Or(t.Context, option(env, "kubernetes.context")), t.url)
}

// load skips a missing file only in a list of several, as kubectl does.
func (c Credentials) load(env *states.Env, into *kubeconfig) error {
	if c.KubeconfigData != "" {
		var text encoded
		if err := text.UnmarshalText([]byte(c.KubeconfigData)); err != nil {
			return err
		}
		return into.add(text, env.Host.Path("."))
	}
	paths := filepath.SplitList(c.Kubeconfig)
	for _, path := range paths {
		text, err := os.ReadFile(env.Host.Path(path))
		if err == nil {
			err = into.add(text, filepath.Dir(env.Host.Path(path)))
		}
		if err != nil && (len(paths) == 1 || path != "" && !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	return nil
}

// configuredMaster finds the API server's URL in the environment, the settings or a KUBE_MASTER="--master=URL" line.
func configuredMaster(env *states.Env) (string, error) {
	if url := cmp.Or(env.Host.Getenv("KUBERNETES_MASTER"), option(env, "k8s:master")); url != "" {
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
