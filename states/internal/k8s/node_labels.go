package k8s

import (
	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/kube"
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
	states.Register(states.Spec[nodePresentArgs]{
		Name:    "kubernetes.node_label_present",
		Doc:     "Gives a node a label.",
		Check:   nodeLabelPresent,
		Manages: func(env *states.Env, a *nodePresentArgs) states.Managed { return managesLabels(env, a.Node) },
	})
	manages := func(env *states.Env, a *nodeAbsentArgs) states.Managed { return managesLabels(env, a.Node) }
	states.Register(states.Spec[nodeAbsentArgs]{
		Name:    "kubernetes.node_label_absent",
		Doc:     "Removes a label from a node.",
		Check:   nodeLabelAbsent,
		Manages: manages,
	})
	states.Register(states.Spec[nodeAbsentArgs]{
		Name:    "kubernetes.node_label_folder_absent",
		Doc:     "Removes every label with a prefix from a node.",
		Check:   nodeLabelFolderAbsent,
		Manages: manages,
	})
	states.RegisterFunction("kubernetes.nodes", "Lists the names of a cluster's nodes.", listNodes)
	states.RegisterFunction("kubernetes.ping", "Says whether a cluster answers.", ping)
	states.RegisterFunction("kubernetes.node_labels", "Returns the labels of a node.", nodeLabels)
	states.RegisterAction("kubernetes.node_add_label", "Sets one label of a node.", addLabel)
	states.RegisterAction("kubernetes.node_remove_label", "Removes one label from a node.", removeLabel)
}

func ping(env *states.Env, args *Cluster) (any, error) {
	_, err := listNodes(env, args)
	return err == nil, nil
}

func nodeLabels(env *states.Env, args *nodeArgs) (any, error) {
	n, err := args.target().node(env, args.Name)
	if err != nil {
		return nil, err
	}
	return value.Of(n.labels), nil
}

func addLabel(env *states.Env, w host.Writer, args *addArgs) (any, error) {
	n, err := args.target().node(env, args.NodeName)
	if err != nil {
		return nil, err
	}
	return true, n.apply(w, setting(args.LabelName, value.Str(args.LabelValue)))
}

func removeLabel(env *states.Env, w host.Writer, args *removeArgs) (any, error) {
	n, err := args.target().node(env, args.NodeName)
	if err != nil {
		return nil, err
	}
	return true, n.apply(w, removing(args.LabelName))
}

func listNodes(env *states.Env, args *Cluster) (any, error) {
	client, err := args.target().connect(env)
	if err != nil {
		return nil, err
	}
	var found struct{ Items []object }
	if err := kube.Send(env.Context, client.Get().AbsPath(apiPath).Resource("nodes"), &found); err != nil {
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
	text := value.Str(args.Value)
	old, found := n.labels[args.Name]
	if found && old == text {
		return states.Settled("The label is already set and has the specified value"), nil
	}
	predicted := "The label is going to be set"
	done := ""
	if found {
		predicted = "The label is going to be updated"
		done = "The label is already set, changing the value"
	}
	before := value.Of(n.labels).(*value.Dict)
	after := before.Copy()
	after.Set(args.Name, text)
	return n.plan(setting(args.Name, text), predicted, done, oldAndNew(n.name+"."+args.Name, before, after))
}

func nodeLabelAbsent(env *states.Env, args *nodeAbsentArgs) (states.Plan, error) {
	n, err := args.target().node(env, args.Node)
	if err != nil {
		return states.Plan{}, err
	}
	if _, found := n.labels[args.Name]; !found {
		return states.Settled("The label does not exist"), nil
	}
	changes := oldAndNew("kubernetes.node_label", "present", "absent")
	return n.plan(removing(args.Name), "The label is going to be deleted", "Label removed from node", changes)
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
	changes := oldAndNew("kubernetes.node_label_folder_absent", value.ListOf(n.keys()), value.ListOf(outside))
	const predicted = "The label folder is going to be deleted"
	return n.plan(removing(inside...), predicted, "Label folder removed from node", changes)
}
