package k8s

import (
	"net/http"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

// Cluster are the arguments of kubernetes.* that say which cluster.
type Cluster struct {
	Credentials
	Apiserver string
	APIURL    bind.Unsupported `arg:"api_url"`
	Extra     *value.Dict      `arg:",extra"`
}

func (c *Cluster) target() target { return target{Credentials: c.Credentials, url: c.Apiserver} }

type nodePresentArgs struct {
	Name  string `arg:",required"`
	Node  string `arg:",required"`
	Value any    `arg:",required"`
	Cluster
}

type nodeAbsentArgs struct {
	Name string `arg:",required"`
	Node string `arg:",required"`
	Cluster
}

type nodeArgs struct {
	Name string `arg:",required"`
	Cluster
}

type addArgs struct {
	NodeName   string `arg:",required"`
	LabelName  string `arg:",required"`
	LabelValue any    `arg:",required"`
	Cluster
}

type removeArgs struct {
	NodeName  string `arg:",required"`
	LabelName string `arg:",required"`
	Cluster
}

func init() {
	states.Register(states.Spec[nodePresentArgs]{Name: "kubernetes.node_label_present", Doc: "Gives a node a label.", Check: nodeLabelPresent})
	states.Register(states.Spec[nodeAbsentArgs]{Name: "kubernetes.node_label_absent", Doc: "Removes a label from a node.", Check: nodeLabelAbsent})
	states.Register(states.Spec[nodeAbsentArgs]{
		Name: "kubernetes.node_label_folder_absent", Doc: "Removes every label with a prefix from a node.", Check: nodeLabelFolderAbsent,
	})
	states.RegisterFunction("kubernetes.nodes", "Lists the names of a cluster's nodes.", listNodes)
	states.RegisterFunction("kubernetes.ping", "Says whether a cluster answers.", func(env *states.Env, args *Cluster) (any, error) {
		_, err := listNodes(env, args)
		return err == nil, nil
	})
	states.RegisterFunction("kubernetes.node_labels", "Returns the labels of a node.", func(env *states.Env, args *nodeArgs) (any, error) {
		n, err := args.target().node(env, args.Name)
		if err != nil {
			return nil, err
		}
		return value.Of(n.labels), nil
	})
	states.RegisterFunction("kubernetes.node_add_label", "Sets one label of a node.", func(env *states.Env, args *addArgs) (any, error) {
		n, err := args.target().node(env, args.NodeName)
		if err != nil {
			return nil, err
		}
		return true, n.set(args.LabelName, value.Str(args.LabelValue))
	})
	states.RegisterFunction("kubernetes.node_remove_label", "Removes one label from a node.", func(env *states.Env, args *removeArgs) (any, error) {
		n, err := args.target().node(env, args.NodeName)
		if err != nil {
			return nil, err
		}
		return true, n.remove(args.LabelName)
	})
}

func listNodes(env *states.Env, args *Cluster) (any, error) {
	api, err := args.target().server(env)
	if err != nil {
		return nil, err
	}
	var found struct{ Items []object }
	if err := api.ask(env, http.MethodGet, nodesPath, nil, &found); err != nil {
		return nil, err
	}
	names := value.NewList()
	for _, item := range found.Items {
		names.Append(item.Metadata.Name)
	}
	return names, nil
}

func oldAndNew(key string, before, after any) *value.Dict {
	return value.NewDict(key, value.NewDict("old", before, "new", after))
}

func nodeLabelPresent(env *states.Env, args *nodePresentArgs) (states.Plan, error) {
	n, err := args.target().node(env, args.Node)
	if err != nil {
		return states.Plan{}, err
	}
	text, predicted, done := value.Str(args.Value), "The label is going to be set", ""
	if old, found := n.labels[args.Name]; found && old == text {
		return states.Settled("The label is already set and has the specified value"), nil
	} else if found {
		predicted, done = "The label is going to be updated", "The label is already set, changing the value"
	}
	before := value.Of(n.labels).(*value.Dict)
	after := before.Copy()
	after.Set(args.Name, text)
	return change(predicted, done, oldAndNew(n.name+"."+args.Name, before, after), func() error { return n.set(args.Name, text) }), nil
}

func nodeLabelAbsent(env *states.Env, args *nodeAbsentArgs) (states.Plan, error) {
	n, err := args.target().node(env, args.Node)
	if err != nil {
		return states.Plan{}, err
	}
	if _, found := n.labels[args.Name]; !found {
		return states.Settled("The label does not exist"), nil
	}
	return change("The label is going to be deleted", "Label removed from node",
		oldAndNew("kubernetes.node_label", "present", "absent"), func() error { return n.remove(args.Name) }), nil
}

func nodeLabelFolderAbsent(env *states.Env, args *nodeAbsentArgs) (states.Plan, error) {
	n, err := args.target().node(env, args.Node)
	if err != nil {
		return states.Plan{}, err
	}
	inside, outside := n.split(args.Name)
	if inside == nil {
		return states.Settled("The label folder does not exist"), nil
	}
	return change("The label folder is going to be deleted", "Label folder removed from node",
		oldAndNew("kubernetes.node_label_folder_absent", value.ListOf(n.keys()), value.ListOf(outside)), func() error { return n.remove(inside...) }), nil
}
