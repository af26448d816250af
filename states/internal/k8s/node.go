package k8s

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	"formula/states"
	"formula/states/kube"
)

const apiPath = "/api/v1"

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
	target target
	client *rest.RESTClient
	name   string
	labels map[string]string
}

// node reads the node of that name, or with "" the one named after this host.
func (t target) node(env *states.Env, name string) (*node, error) {
	client, err := t.connect(env)
	if err != nil {
		return nil, err
	}
	n := &node{env: env, target: t, client: client, name: cmp.Or(name, env.Grains.Text("id"))}
	found, err := n.send(client.Get())
	if err != nil {
		return nil, fmt.Errorf("cannot read node %s: %w", n.name, err)
	}
	n.labels = found.Metadata.Labels
	return n, nil
}

// send aims a request at the node.
func (n *node) send(request *rest.Request) (found object, err error) {
	err = kube.Send(n.env.Context, request.AbsPath(apiPath).Resource("nodes").Name(n.name), &found)
	return found, err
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
