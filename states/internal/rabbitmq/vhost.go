package rabbitmq

import (
	"slices"

	"formula/jinja/value"
	"formula/states"
)

func init() {
	state("rabbitmq_vhost.present", "Makes a RabbitMQ virtual host.", checkVhost)
	state("rabbitmq_vhost.absent", "Deletes a RabbitMQ virtual host, with its queues.", checkNoVhost)
	function("rabbitmq.list_vhosts", "Returns the virtual hosts.", func(env *states.Env, a *node) (any, error) {
		all, err := a.definitions(env)
		return value.ListOf(all.vhosts()), err
	})
	function("rabbitmq.vhost_exists", "Says whether a virtual host exists.",
		func(env *states.Env, a *named) (any, error) {
			return a.hasVhost(env, a.Name)
		})
	action("rabbitmq.add_vhost", "Creates a virtual host.", "Added", func(a *vhostCall) step {
		return a.command("add_vhost", "--", a.Vhost)
	})
	action("rabbitmq.delete_vhost", "Deletes a virtual host.", "Deleted", func(a *vhostCall) step {
		return a.command("delete_vhost", "--", a.Vhost)
	})
}

type vhostCall struct {
	Vhost string `arg:",required"`
	node
}

func (n node) hasVhost(env *states.Env, name string) (bool, error) {
	all, err := n.definitions(env)
	return slices.Contains(all.vhosts(), name), err
}

func checkVhost(env *states.Env, a *named) (states.Plan, error) {
	exists, err := a.hasVhost(env, a.Name)
	if err != nil || exists {
		return states.Settled("Virtual Host '%s' already exists.", a.Name), err
	}
	add := a.command("add_vhost", "--", a.Name)
	return add.plan(env, "Virtual Host '"+a.Name+"' will be created.", "", oldAndNew("", a.Name)), nil
}

func checkNoVhost(env *states.Env, a *named) (states.Plan, error) {
	exists, err := a.hasVhost(env, a.Name)
	if err != nil || !exists {
		return states.Settled("Virtual Host '%s' is not present.", a.Name), err
	}
	remove := a.command("delete_vhost", "--", a.Name)
	changes := value.NewDict("new", "", "old", a.Name)
	return remove.plan(env, "Virtual Host '"+a.Name+"' will be removed.", "", changes), nil
}
