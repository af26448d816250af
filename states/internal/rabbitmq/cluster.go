package rabbitmq

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strings"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

func init() {
	state("rabbitmq_cluster.joined", "Joins this node to another's cluster.", checkJoined)
	state("rabbitmq_cluster.join", "Is rabbitmq_cluster.joined.", checkJoined)
	action("rabbitmq.join_cluster", "Joins this node to another's cluster.", "Join", (*joinArguments).joining)
	action("rabbitmq.stop_app", "Stops RabbitMQ, but not its node.",
		"", func(a *node) step { return a.command("stop_app") })
	action("rabbitmq.start_app", "Starts RabbitMQ on its node.",
		"", func(a *node) step { return a.command("start_app") })
	action("rabbitmq.reset", "Deletes all that a stopped node holds.",
		"", func(a *node) step { return a.command("reset") })
	function("rabbitmq.status", "Returns what rabbitmqctl status prints.", func(env *states.Env, a *node) (any, error) {
		return a.ask(env, "status")
	})
	function("rabbitmq.cluster_status", "Returns what rabbitmqctl cluster_status prints.",
		func(env *states.Env, a *node) (any, error) { return a.ask(env, "cluster_status") })
}

type joinArguments struct {
	Host    string `arg:",required"`
	User    string `default:"rabbit"`
	RAMNode bool
	node
}

type joinedState struct {
	Name string `arg:",required"`
	joinArguments
}

func (a *joinArguments) target() string { return a.User + "@" + a.Host }

// joining starts RabbitMQ again whatever happens, even if the run is interrupted.
func (a *joinArguments) joining() step {
	return func(env *states.Env, w host.Writer) (string, error) {
		var printed string
		_, err := a.command("stop_app")(env, w)
		if err == nil {
			join := append([]string{"join_cluster"}, tool.FlagIf(a.RAMNode, "--ram")...)
			printed, err = a.command(append(join, "--", a.target())...)(env, w)
		}
		regardless := *env
		regardless.Context = context.WithoutCancel(env.Context)
		_, startErr := a.command("start_app")(&regardless, w)
		return printed, cmp.Or(err, startErr)
	}
}

func checkJoined(env *states.Env, a *joinedState) (states.Plan, error) {
	printed, err := a.ask(env, "cluster_status", "--formatter=json")
	if err != nil {
		return states.Plan{}, err
	}
	var status struct {
		Disk []string `json:"disk_nodes"`
		RAM  []string `json:"ram_nodes"`
	}
	if err := decode(printed, &status); err != nil {
		return states.Plan{}, err
	}
	if slices.ContainsFunc(slices.Concat(status.Disk, status.RAM), a.isTarget) {
		return states.Settled("Already in cluster"), nil
	}
	return a.joining().plan(env, "Node is set to join cluster "+a.target(), "", oldAndNew("", a.target())), nil
}

// isTarget takes a host's short name and its full one to be the same.
func (a *joinArguments) isTarget(member string) bool {
	if member == a.target() || net.ParseIP(a.Host) != nil {
		return member == a.target()
	}
	return strings.HasPrefix(member, a.target()+".") || strings.HasPrefix(a.target(), member+".")
}
