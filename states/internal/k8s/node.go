package k8s

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"formula/states"
)

const nodesPath = "/api/v1/nodes"

// object is what we read of a node.
type object struct {
	Metadata struct {
		Name   string
		Labels map[string]string
	}
}

// node is a cluster's node, with its labels as they were read.
type node struct {
	env    *states.Env
	api    *server
	name   string
	labels map[string]string
}

// node reads the node of that name, or with "" the one named after this host.
func (t target) node(env *states.Env, name string) (*node, error) {
	api, err := t.server(env)
	if err != nil {
		return nil, err
	}
	n := &node{env: env, api: api, name: cmp.Or(name, env.Grains.Text("id"))}
	if err := n.ask(http.MethodGet, nil); err != nil {
		return nil, fmt.Errorf("cannot read node %s: %w", n.name, err)
	}
	return n, nil
}

// ask makes one request about the node, and keeps the labels in the answer.
func (n *node) ask(method string, body any) error {
	if strings.Trim(n.name, ".") == "" || strings.Contains(n.name, "/") {
		return fmt.Errorf("%q cannot be a node's name", n.name)
	}
	var found object
	if err := n.api.ask(n.env, method, nodesPath+"/"+url.PathEscape(n.name), body, &found); err != nil {
		return err
	}
	n.labels = found.Metadata.Labels
	return nil
}

// patch sets the labels given, removes those that are nil, and cannot lose one that someone else sets meanwhile.
func (n *node) patch(labels map[string]*string) error {
	if err := n.ask(http.MethodPatch, map[string]any{"metadata": map[string]any{"labels": labels}}); err != nil {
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
