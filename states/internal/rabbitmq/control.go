// Package rabbitmq manages a RabbitMQ node through rabbitmqctl and rabbitmq-plugins.
// Each start of those takes about a second, so the node is asked once for all that it has.
package rabbitmq

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
	"formula/states/internal/shared/tool"
)

// changeLimit is for a change. The programs have limits of their own, which are shorter, and five minutes for a start.
const changeLimit = 10 * time.Minute

const (
	wrapperPath = "/usr/sbin/rabbitmqctl"
	programPath = "/usr/lib/rabbitmq/bin/rabbitmqctl"
	serviceUser = "rabbitmq"
	serviceHome = "/var/lib/rabbitmq"
)

// node is the argument that all states and functions share. It is a key of the run's facts.
type node struct {
	Runas string
}

// control says how to start rabbitmqctl. The packages' wrapper only switches to the service's user, but Debian's does
// it through a shell, which would expand a $ or a backslash in a pattern. So we switch ourselves.
func (n node) control(env *states.Env) (tool.Tool, string) {
	client := tool.Tool{Runas: n.Runas, Env: []string{"LC_ALL=C.UTF-8"}}
	runas := cmp.Or(n.Runas, env.Host.Settings().RunAs, "root")
	canSwitch := env.Host.UID() == 0 && (runas == "root" || runas == serviceUser)
	if !canSwitch || env.Host.Which("rabbitmqctl") != wrapperPath || env.Host.Which(programPath) == "" {
		return client, "rabbitmqctl"
	}
	client.Runas, client.Cwd = serviceUser, serviceHome
	return client, programPath
}

// ask runs a command of rabbitmqctl that only asks.
func (n node) ask(env *states.Env, arguments ...string) (string, error) {
	client, program := n.control(env)
	client.Timeout = database.QuestionLimit
	return database.Patiently(env, n, func() (string, error) {
		return outcome(client.Ask(env, append([]string{program}, arguments...)...))
	})
}

// feed runs a command of rabbitmqctl, and returns what it printed. A secret goes in its input, not in its arguments.
func (n node) feed(env *states.Env, w host.Writer, input string, arguments ...string) (string, error) {
	client, program := n.control(env)
	client.Timeout, client.Stdin = changeLimit, input
	return outcome(client.Run(env, w, append([]string{program}, arguments...)...))
}

func outcome(exit host.Exit, err error) (string, error) {
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("RabbitMQ command failed: %s", strings.TrimSpace(cmp.Or(exit.Stderr, exit.Stdout)))
	}
	return exit.Stdout, err
}
