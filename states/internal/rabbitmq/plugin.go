package rabbitmq

import (
	"cmp"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
	"formula/states/internal/shared/tool"
)

func init() {
	state("rabbitmq_plugin.enabled", "Enables a RabbitMQ plugin.",
		func(env *states.Env, a *named) (states.Plan, error) {
			return checkPlugin(env, a, true)
		})
	state("rabbitmq_plugin.disabled", "Disables a RabbitMQ plugin.",
		func(env *states.Env, a *named) (states.Plan, error) {
			return checkPlugin(env, a, false)
		})
	function("rabbitmq.list_available_plugins", "Returns every plugin.", func(env *states.Env, a *node) (any, error) {
		names, err := a.plugins(env, false)
		return value.ListOf(names), err
	})
	function("rabbitmq.list_enabled_plugins", "Returns the enabled plugins.",
		func(env *states.Env, a *node) (any, error) {
			names, err := a.plugins(env, true)
			return value.ListOf(names), err
		})
	function("rabbitmq.plugin_is_enabled", "Says whether a plugin is enabled.",
		func(env *states.Env, a *named) (any, error) {
			names, err := a.plugins(env, true)
			return slices.Contains(names, a.Name), err
		})
	action("rabbitmq.enable_plugin", "Enables a plugin.",
		"Enabled", func(a *named) step { return a.switching("enable") })
	action("rabbitmq.disable_plugin", "Disables a plugin.",
		"Disabled", func(a *named) step { return a.switching("disable") })
}

// pluginsProgram is not on PATH in every package.
func pluginsProgram(env *states.Env) string {
	return cmp.Or(env.Host.Which("rabbitmq-plugins"), env.Host.Which("/usr/lib/rabbitmq/bin/rabbitmq-plugins"),
		"rabbitmq-plugins")
}

type pluginsKey struct {
	node
	onlyEnabled bool
}

// plugins counts as enabled those that an enabled one needs.
func (n node) plugins(env *states.Env, onlyEnabled bool) ([]string, error) {
	return states.Fact(env.Run, pluginsKey{n, onlyEnabled}, func() ([]string, error) {
		argv := append([]string{pluginsProgram(env), "list", "--minimal", "--quiet"}, tool.FlagIf(onlyEnabled, "-e")...)
		printed, err := outcome(tool.Tool{Runas: n.Runas, Timeout: database.QuestionLimit}.Ask(env, argv...))
		isRemark := func(line string) bool { return line == "" || strings.Contains(line, " ") }
		return slices.DeleteFunc(strings.Split(printed, "\n"), isRemark), err
	})
}

// switching is the step that enables or disables a plugin.
func (a *named) switching(command string) step {
	return func(env *states.Env, w host.Writer) (string, error) {
		client := tool.Tool{Runas: a.Runas, Timeout: changeLimit}
		return outcome(client.Run(env, w, pluginsProgram(env), command, "--", a.Name))
	}
}

func checkPlugin(env *states.Env, a *named, wanted bool) (states.Plan, error) {
	command, changes := "enable", oldAndNew("", a.Name)
	if !wanted {
		command, changes = "disable", oldAndNew(a.Name, "")
	}
	subject, done := "Plugin '"+a.Name+"'", command+"d."
	enabled, err := a.plugins(env, true)
	if err != nil || slices.Contains(enabled, a.Name) == wanted {
		return states.Settled("%s is already %s", subject, done), err
	}
	return a.switching(command).plan(env, subject+" is set to be "+done, subject+" was "+done, changes), nil
}
