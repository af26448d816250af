package k8s

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"formula/states"
)

// node is a cluster's node, with its labels as they were read.
type node struct {
	env    *states.Env
	api    dynamic.ResourceInterface
	name   string
	labels map[string]string
}

// nodes uses the dynamic client, because any typed one doubles the size of the binary.
func (t target) nodes(env *states.Env) (dynamic.ResourceInterface, error) {
	config, err := t.config(env)
	if err != nil {
		return nil, err
	}
	config.Timeout, config.UserAgent, config.WarningHandler = requestTimeout, "formula", rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "nodes"}), nil
}

// node reads the node of that name, or with "" the one named after this host.
func (t target) node(env *states.Env, name string) (*node, error) {
	api, err := t.nodes(env)
	if err != nil {
		return nil, err
	}
	n := &node{env: env, api: api, name: cmp.Or(name, env.Grains.Text("id"))}
	ctx, cancel := context.WithTimeout(env.Context, requestTimeout)
	defer cancel()
	object, err := api.Get(ctx, n.name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot read node %s: %w", n.name, err)
	}
	n.labels = object.GetLabels()
	return n, nil
}

// patch sets the labels given, removes those that are nil, and cannot lose one that someone else sets meanwhile.
func (n *node) patch(labels map[string]*string) error {
	body, err := json.Marshal(map[string]any{"metadata": map[string]any{"labels": labels}})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(n.env.Context, requestTimeout)
	defer cancel()
	if _, err := n.api.Patch(ctx, n.name, types.MergePatchType, body, metav1.PatchOptions{}); err != nil {
		return fmt.Errorf("cannot change the labels of node %s: %w", n.name, err)
	}
	return nil
}

func (n *node) set(key, text string) error { return n.patch(map[string]*string{key: &text}) }

func (n *node) remove(keys ...string) error {
	removals := map[string]*string{}
	for _, key := range keys {
		removals[key] = nil
	}
	return n.patch(removals)
}

func (n *node) keys() []string { return slices.Sorted(maps.Keys(n.labels)) }

func folderPrefix(name string) string { return strings.Trim(name, "/") + "/" }

// split divides the labels' keys into those in a folder and the others.
func (n *node) split(folder string) (inside, outside []string) {
	for _, key := range n.keys() {
		if strings.HasPrefix(key, folderPrefix(folder)) {
			inside = append(inside, key)
		} else {
			outside = append(outside, key)
		}
	}
	return inside, outside
}
