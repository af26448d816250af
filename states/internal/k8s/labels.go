package k8s

import (
	"cmp"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// Place are the arguments of k8s.* that say which node of which cluster.
// States say apiserver, and functions apiserver_url.
type Place struct {
	Node         string
	Apiserver    string
	ApiserverURL string
	Credentials
}

func (p *Place) read(env *states.Env) (*node, error) {
	cluster := target{Credentials: p.Credentials, url: cmp.Or(p.Apiserver, p.ApiserverURL), legacy: true}
	return cluster.node(env, p.Node)
}

func (p *Place) manages(env *states.Env) states.Managed { return managesLabels(env, p.Node) }

type presentArgs struct {
	Name  string `arg:",required"`
	Value any    `arg:",required"`
	Place
}

type absentArgs struct {
	Name string `arg:",required"`
	Place
}

func (a *presentArgs) label() string { return a.Name }
func (a *absentArgs) label() string  { return a.Name }

func init() {
	registerLabel("k8s.label_present", "Gives a Kubernetes node a label.", labelPresent)
	registerLabel("k8s.label_absent", "Removes a label from a Kubernetes node.", labelAbsent)
	registerLabel("k8s.label_folder_absent", "Removes every label with a prefix from a Kubernetes node.",
		labelFolderAbsent)
	states.RegisterFunction("k8s.get_labels", "Returns the labels of a Kubernetes node.", getLabels)
}

func getLabels(env *states.Env, args *Place) (any, error) {
	n, err := args.read(env)
	if err != nil {
		return nil, err
	}
	return value.NewDict("labels", value.Of(n.labels)), nil
}

// registerLabel adds a state, and a function of the same name that applies it and returns its result.
func registerLabel[A any, P interface {
	*A
	label() string
	manages(*states.Env) states.Managed
}](name, doc string, check func(*states.Env, *A) (states.Plan, error)) {
	manages := func(env *states.Env, args *A) states.Managed { return P(args).manages(env) }
	states.Register(states.Spec[A]{Name: name, Doc: doc, Check: check, Manages: manages})
	states.RegisterAction(name, doc, func(env *states.Env, _ host.Writer, args *A) (any, error) {
		plan, err := check(env, args)
		result := states.Settle(env, plan, err)
		return value.NewDict(
			"name", P(args).label(),
			"result", result.Status.Value(),
			"comment", result.Comment,
			"changes", result.Changes.Copy(),
		), nil
	})
}

func labelPresent(env *states.Env, args *presentArgs) (states.Plan, error) {
	n, err := args.read(env)
	if err != nil {
		return states.Plan{}, err
	}
	text := value.Str(args.Value)
	old, found := n.labels[args.Name]
	if found && old == text {
		return states.Settled("Label %s already set", args.Name), nil
	}
	outcome := "created"
	changes := value.NewDict(args.Name, args.Value)
	if found {
		outcome = "updated"
		changes.Set(args.Name, text)
	}
	subject := "Label " + args.Name
	return n.plan(setting(args.Name, text), subject+" would be "+outcome, subject+" "+outcome, changes)
}

func labelAbsent(env *states.Env, args *absentArgs) (states.Plan, error) {
	n, err := args.read(env)
	if err != nil {
		return states.Plan{}, err
	}
	if _, found := n.labels[args.Name]; !found {
		return states.Settled("Label %s already absent", args.Name), nil
	}
	return removal(n, "Label ", args.Name, args.Name)
}

func labelFolderAbsent(env *states.Env, args *absentArgs) (states.Plan, error) {
	n, err := args.read(env)
	if err != nil {
		return states.Plan{}, err
	}
	args.Name = folderPrefix(args.Name)
	keys, _ := n.split(args.Name)
	if keys == nil {
		return states.Settled("Label folder %s already absent", args.Name), nil
	}
	return removal(n, "Label folder ", args.Name, keys...)
}

func removal(n *node, noun, name string, keys ...string) (states.Plan, error) {
	return n.plan(removing(keys...), noun+name+" would be deleted", noun+name+" absent", value.NewDict("deleted", name))
}
