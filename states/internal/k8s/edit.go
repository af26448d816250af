package k8s

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/kube"
)

// edit gives the labels to set, and nil for those to remove.
type edit map[string]*string

func setting(key, text string) edit { return edit{key: &text} }

func removing(keys ...string) edit {
	removals := edit{}
	for _, key := range keys {
		removals[key] = nil
	}
	return removals
}

// plan is the plan for one edit. Its changes are reported only if the server accepts it.
func (n *node) plan(e edit, predicted, done string, changes *value.Dict) (states.Plan, error) {
	if err := n.rehearse(e); err != nil {
		return states.Plan{}, n.refused(err)
	}
	return states.Predict(predicted, changes, func(w host.Writer) (states.Result, error) {
		if err := n.apply(w, e); err != nil {
			return states.Result{}, err
		}
		return states.Result{Comment: done, Changes: changes, Reversals: n.reversals(e)}, nil
	}), nil
}

func (n *node) refused(err error) error {
	return fmt.Errorf("cannot change the labels of node %s: %w", n.name, err)
}

// patch names only the labels of the edit, so it cannot lose one that someone else sets meanwhile.
func (n *node) patch(e edit) *rest.Request {
	body, _ := json.Marshal(map[string]any{"metadata": map[string]any{"labels": e}}) // text always encodes
	return n.client.Patch(types.MergePatchType).Body(body)
}

func (n *node) apply(w host.Writer, e edit) error {
	return w.Request(func() error {
		if _, err := n.send(n.patch(e)); err != nil {
			return n.refused(err)
		}
		return nil
	})
}

// rehearse finds what the server would refuse: a malformed label, or an edit that its roles or policies forbid.
func (n *node) rehearse(e edit) error {
	for key, text := range e {
		if text == nil {
			continue
		}
		faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(*text)...)
		if len(faults) > 0 {
			return errors.New("the label " + key + " is invalid: " + strings.Join(faults, "; "))
		}
	}
	if !n.knowsDryRun() {
		return nil
	}
	_, err := n.send(n.patch(e).Param("dryRun", "All"))
	return err
}

// knowsDryRun is true from Kubernetes 1.13 on. An older server may take a dry run for a real one.
func (n *node) knowsDryRun() bool {
	var version struct{ GitVersion string }
	if kube.Send(n.env.Context, n.client.Get().AbsPath("/version"), &version) != nil {
		return false
	}
	var major, minor int
	_, err := fmt.Sscanf(version.GitVersion, "v%d.%d", &major, &minor)
	return err == nil && (major > 1 || minor >= 13)
}

// reversals are stored, so there are none if the way to the cluster holds a secret.
func (n *node) reversals(e edit) (reversals []states.Reversal) {
	if n.target.KubeconfigData != "" || strings.Contains(n.target.url, "@") {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(e)) {
		var before *string
		if text, found := n.labels[key]; found {
			before = &text
		}
		reversals = append(reversals, states.Reversal{
			Subject: "label " + key + " of node " + n.name,
			Before:  n.declaration(key, before),
			After:   n.declaration(key, e[key]),
		})
	}
	return reversals
}

// declaration is the state that gives a label that text, or with nil removes it.
func (n *node) declaration(key string, text *string) states.Declaration {
	args := value.NewDict("name", key, "node", n.name)
	for _, pair := range [][2]string{
		{"apiserver", n.target.url},
		{"kubeconfig", n.target.Kubeconfig},
		{"context", n.target.Context},
	} {
		if pair[1] != "" {
			args.Set(pair[0], pair[1])
		}
	}
	family := "kubernetes.node_label_"
	if n.target.legacy {
		family = "k8s.label_"
	}
	if text == nil {
		return states.Declaration{State: family + "absent", Args: args}
	}
	args.Set("value", *text)
	return states.Declaration{State: family + "present", Args: args}
}

// managesLabels makes parallel states on one node take turns, since one may remove a folder that another adds to.
func managesLabels(env *states.Env, node string) states.Managed {
	if node == "" {
		node = env.Grains.Text("id")
	}
	return states.ManagesResource("labels of node " + node)
}
