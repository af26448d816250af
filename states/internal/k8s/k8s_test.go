package k8s

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"formula/jinja/value"
	_ "formula/states/internal/config"
	st "formula/states/internal/shared/servertest"
	"formula/states/kube"
)

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// cluster starts an API server with a node called node1. Its kubeconfig has the contexts admin and guest, who may do nothing.
func cluster(t *testing.T) (kubeconfig string) {
	st.Need(t, "etcd", "kube-apiserver")
	der := st.Must(x509.MarshalECPrivateKey(st.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
	key := write(t, "key", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})))
	etcd, port, certs := st.Etcd(t), st.FreePort(), t.TempDir()
	kubeconfig = write(t, "kubeconfig", fmt.Sprintf(`
current-context: admin
clusters: [{name: local, cluster: {server: "https://127.0.0.1:%s", certificate-authority: %s/apiserver.crt}}]
users: [{name: admin, user: {token: admin}}, {name: guest, user: {token: guest}},
  {name: reader, user: {token: reader}}]
contexts: [{name: admin, context: {cluster: local, user: admin}}, {name: guest, context: {cluster: local, user: guest}},
  {name: reader, context: {cluster: local, user: reader}}]
`, port, certs))
	createNode := func() bool {
		api, err := target{Credentials: Credentials{Kubeconfig: kubeconfig}}.connect(st.Env(t, "{}"))
		if err == nil {
			node := []byte(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node1"}}`)
			err = kube.Send(t.Context(), api.Post().AbsPath(apiPath, "nodes").Body(node), &object{})
		}
		return err == nil
	}
	st.Start(t, createNode, "kube-apiserver", "--etcd-servers=http://127.0.0.1:"+etcd, "--cert-dir="+certs, "--secure-port="+port,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--authorization-mode=RBAC",
		"--service-account-issuer=https://localhost", "--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		"--token-auth-file="+write(t, "tokens", "admin,admin,1,system:masters\nguest,guest,2\nreader,reader,3\n"))
	return kubeconfig
}

// grantReading lets the user "reader" read nodes, and returns once that holds.
func grantReading(t *testing.T, kubeconfig string) {
	env := st.Env(t, "{}")
	admin := st.Must(target{Credentials: Credentials{Kubeconfig: kubeconfig}}.connect(env))
	for resource, body := range map[string]string{
		"clusterroles": `"rules": [{"apiGroups": [""], "resources": ["nodes"], "verbs": ["get"]},
			{"nonResourceURLs": ["/version"], "verbs": ["get"]}]`,
		"clusterrolebindings": `"roleRef": {"kind": "ClusterRole", "name": "reader"},
			"subjects": [{"kind": "User", "name": "reader"}]`,
	} {
		request := admin.Post().AbsPath("/apis/rbac.authorization.k8s.io/v1", resource)
		request.Body([]byte(`{"metadata": {"name": "reader"}, ` + body + "}"))
		if err := kube.Send(t.Context(), request, &object{}); err != nil {
			t.Fatal(err)
		}
	}
	reader := target{Credentials: Credentials{Kubeconfig: kubeconfig, Context: "reader"}}
	for {
		if _, err := reader.node(env, "node1"); err == nil {
			return
		}
	}
}

func TestLabelsOnARealAPIServer(t *testing.T) {
	kubeconfig := cluster(t)
	env := st.Env(t, "{kubernetes.kubeconfig: "+kubeconfig+", k8s: {config: /dev/null}}")
	t.Run("k8s", func(t *testing.T) {
		st.Apply(t, env.WithTest(true), "k8s.label_present", "{name: hw/gpu, value: true}", "None {'hw/gpu': True}")
		st.Call(t, env, "k8s.get_labels", "{}", "{'labels': {}}")
		st.Apply(t, env, "k8s.label_present", "{name: hw/gpu, value: true}", "True {'hw/gpu': True} Label hw/gpu created")
		st.Apply(t, env, "k8s.label_present", "{name: hw/gpu, value: 'True'}", "True {} Label hw/gpu already set")
		st.Apply(t, env, "k8s.label_present", "{name: hw/gpu, value: 1.10}", "True {'hw/gpu': '1.1'} Label hw/gpu updated")
		st.Call(t, env, "k8s.label_present", "{name: hwx, value: ''}", "{'name': 'hwx', 'result': True, 'comment': 'Label hwx created', 'changes': {'hwx': ''}}")
		st.Apply(t, env, "k8s.label_folder_absent", "{name: /hw/}", "True {'deleted': 'hw/'} Label folder hw/ absent")
		st.Apply(t, env, "k8s.label_folder_absent", "{name: hw}", "True {} Label folder hw/ already absent")
		st.Apply(t, env, "k8s.label_absent", "{name: hwx}", "True {'deleted': 'hwx'} Label hwx absent")
		st.Apply(t, env, "k8s.label_absent", "{name: hwx}", "True {} Label hwx already absent")
	})
	t.Run("kubernetes", func(t *testing.T) {
		st.Apply(t, env, "kubernetes.node_label_present", "{name: a/b, node: node1, value: 1}", "True {'node1.a/b': {'old': {}, 'new': {'a/b': '1'}}}")
		st.Apply(t, env, "kubernetes.node_label_present", "{name: a/b, node: node1, value: 1}", "True {} The label is already set")
		st.Call(t, env, "kubernetes.node_add_label", "{node_name: node1, label_name: c, label_value: d}", "True")
		st.Apply(t, env, "kubernetes.node_label_folder_absent", "{name: a, node: node1}", "{'old': ['a/b', 'c'], 'new': ['c']}")
		st.Apply(t, env, "kubernetes.node_label_absent", "{name: c, node: node1}", "True {'kubernetes.node_label': {'old': 'present', 'new': 'absent'}}")
		st.Apply(t, env.WithTest(true), "kubernetes.node_label_absent", "{name: c, node: node1}", "True {} The label does not exist")
		data := base64.StdEncoding.EncodeToString(st.Must(os.ReadFile(kubeconfig)))
		st.Call(t, st.Env(t, "{}"), "kubernetes.nodes", "{kubeconfig_data: "+data+"}", "['node1']")
	})
	t.Run("refusals", func(t *testing.T) {
		dry := env.WithTest(true)
		st.Apply(t, dry, "k8s.label_present", "{name: a, value: has space}", "the label a is invalid")
		st.Apply(t, dry, "k8s.label_present", "{name: a/b/c, value: 1}", "the label a/b/c is invalid")
		grantReading(t, kubeconfig)
		st.Apply(t, dry, "k8s.label_present", "{name: a, value: 1, context: reader}", `cannot patch resource "nodes"`)
		st.Apply(t, env, "k8s.label_absent", "{name: a, node: nowhere}", `False {} cannot read node nowhere: nodes "nowhere" not found`)
		st.Apply(t, env, "k8s.label_absent", "{name: a, context: guest}", `False {} cannot read node node1: nodes "node1" is forbidden`)
	})
	t.Run("a credential plugin, in the first of several kubeconfigs", func(t *testing.T) {
		first := write(t, "kubeconfig", `users: [{name: guest, user: {exec: {command: sh,
			apiVersion: client.authentication.k8s.io/v1beta1, env: [{name: WHO, value: admin}],
			args: [-c, 'echo "$KUBERNETES_EXEC_INFO" | grep -q ExecCredential && echo "{\"kind\": \"ExecCredential\",
			\"apiVersion\": \"client.authentication.k8s.io/v1beta1\", \"status\": {\"token\": \"$WHO\"}}"']}}}]`)
		st.Call(t, env, "kubernetes.nodes", "{context: guest, kubeconfig: '/absent:"+first+":"+kubeconfig+"'}", "['node1']")
	})
	t.Run("a label set meanwhile is kept", func(t *testing.T) {
		plan := st.Must(labelPresent(env, &presentArgs{Name: "ours", Value: 1}))
		st.Apply(t, env, "k8s.label_present", "{name: theirs, value: 2}", "created")
		st.Must(plan.Apply(env.Writer()))
		st.Call(t, env, "kubernetes.node_labels", "{name: node1}", "{'ours': '1', 'theirs': '2'}")
	})
	t.Run("reversals take an edit back", func(t *testing.T) {
		for _, name := range []string{"ours", "new"} {
			plan := st.Must(labelPresent(env, &presentArgs{Name: name, Value: 5}))
			reversal := st.Must(plan.Apply(env.Writer())).Reversals[0]
			st.Apply(t, env, reversal.After.State, value.Repr(reversal.After.Args), "True {}")
			st.Apply(t, env, reversal.Before.State, value.Repr(reversal.Before.Args), "True {'")
		}
		st.Call(t, env, "kubernetes.node_labels", "{name: node1}", "{'ours': '1', 'theirs': '2'}")
	})
}

func TestADeadServerFailsTheState(t *testing.T) {
	st.Apply(t, st.Env(t, "{}"), "k8s.label_absent", "{name: a, apiserver: 'http://127.0.0.1:"+st.FreePort()+"/'}", "connection refused")
}

func TestWhereTheServerIsLookedFor(t *testing.T) {
	file := write(t, "config", "KUBE_MASTER=\"--master=http://from-file:8080\"\r\nKUBE_LOG_LEVEL=\"--v=0\"\r\n")
	for _, c := range []struct{ opts, variable, want string }{
		{"{k8s: {master: 'http://from-option', config: " + file + "}}", "KUBERNETES_MASTER", "from-environment"},
		{"{k8s: {master: 'http://from-option', config: " + file + "}}", "", "http://from-option"},
		{"{k8s: {config: " + file + "}}", "", "http://from-file:8080"},
		{"{k8s: {config: /dev/null}}", "KUBERNETES_SERVICE_HOST", "https://from-environment:443"},
		{"{k8s: {config: /dev/null}}", "", insecurePort},
	} {
		env := st.Env(t, c.opts)
		env.Host.Settings().Environ.Set(c.variable, "from-environment")
		env.Host.Settings().Environ.Set("KUBERNETES_SERVICE_PORT", "443")
		if got := st.Must(target{legacy: true}.config(env)).Host; got != c.want {
			t.Errorf("%s with %s: got %s, want %s", c.opts, c.variable, got, c.want)
		}
	}
}

func TestWhatAKubeconfigGives(t *testing.T) {
	path := write(t, "kubeconfig", `
current-context: secure
clusters: [{name: a, cluster: {server: "https://a:6443", certificate-authority: ca.crt}}, {name: b, cluster: {server: "http://b"}}]
users: [{name: u, user: {token: secret, client-key-data: a2V5, client-certificate: /dev/null}}, {name: old, user: {auth-provider: {name: gcp}}}]
contexts:
- {name: secure, context: {cluster: a, user: u}}
- {name: clear, context: {cluster: b, user: u}}
- {name: old, context: {cluster: a, user: old}}
`)
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), "ca.crt"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	open := func(context string) (*rest.Config, error) {
		return target{Credentials: Credentials{Kubeconfig: path, Context: context}}.config(st.Env(t, "{}"))
	}
	s := st.Must(open(""))
	got := fmt.Sprintln(s.Host, s.CAFile, s.CertFile, string(s.KeyData), s.BearerToken)
	if want := fmt.Sprintln("https://a:6443", filepath.Join(filepath.Dir(path), "ca.crt"), "/dev/null key secret"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if st.Must(open("clear")).BearerToken != "" {
		t.Error("a token would go over plain HTTP")
	}
	for context, want := range map[string]string{"absent": "absent", "old": "auth-provider"} {
		if _, err := open(context); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("context %s: got %v, want %s", context, err, want)
		}
	}
}
