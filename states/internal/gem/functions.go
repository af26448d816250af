package gem

import (
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

type installCall struct {
	Gems   any `arg:",required"`
	Ruby   string
	GemBin string
	Runas  string
	installOptions
}

type gemsCall struct {
	Gems any `arg:",required"`
	client
}

type systemCall struct {
	Version string
	client
}

type listCall struct {
	Prefix string
	client
}

type sourceCall struct {
	SourceURI string `arg:",required"`
	client
}

func init() {
	states.RegisterFunction("gem.version", "Returns the version of RubyGems.", gemVersion)
	states.RegisterFunction("gem.list", "Returns the versions of each installed gem.", list)
	states.RegisterFunction("gem.list_upgrades", "Returns the latest version of each outdated gem.", listUpgrades)
	states.RegisterFunction("gem.sources_list", "Lists the sources of gems.", listSources)
	states.RegisterAction("gem.install", "Installs gems, and returns gem's words.", install)
	states.RegisterAction("gem.uninstall", "Removes every version of some gems.", uninstall)
	states.RegisterAction("gem.update", "Installs the latest version of some gems.", update)
	states.RegisterAction("gem.update_system", "Updates RubyGems itself.", updateSystem)
	states.RegisterAction("gem.sources_add", "Adds a source of gems.", changeSources("--add"))
	states.RegisterAction("gem.sources_remove", "Removes a source of gems.", changeSources("--remove"))
}

// names reads a list, or text with spaces between the names.
func names(given any) []string {
	return strings.Fields(strings.Join(value.Strs(value.OneOrMany(given)), " "))
}

func gemVersion(env *states.Env, c *client) (any, error) {
	return c.run(env, env.Host.Ask, nil, "--version")
}

func list(env *states.Env, a *listCall) (any, error) {
	pattern := tool.FlagIf(a.Prefix != "", a.Prefix)
	if err := checkNames(pattern...); err != nil {
		return nil, err
	}
	return a.list(env, pattern...)
}

// listUpgrades reads lines such as "rake (13.0 < 13.2)".
func listUpgrades(env *states.Env, c *client) (any, error) {
	out, err := c.run(env, env.Cache().Refresh, nil, "outdated")
	latest := value.NewDict()
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) == 4 && words[2] == "<" {
			latest.Set(words[0], strings.TrimSuffix(words[3], ")"))
		}
	}
	return latest, err
}

func listSources(env *states.Env, c *client) (any, error) {
	addresses, err := c.sources(env)
	return value.ListOf(addresses), err
}

func install(env *states.Env, w host.Writer, a *installCall) (any, error) {
	return a.install(env, w, client{a.Ruby, a.Runas, a.GemBin}, names(a.Gems)...)
}

func uninstall(env *states.Env, w host.Writer, a *gemsCall) (any, error) {
	gems := names(a.Gems)
	if len(gems) == 0 { // gem would remove them all
		return nil, checkNames("")
	}
	return a.uninstall(env, w, gems...)
}

func update(env *states.Env, w host.Writer, a *gemsCall) (any, error) {
	return a.change(env, w, nil, names(a.Gems), "update")
}

func updateSystem(env *states.Env, w host.Writer, a *systemCall) (any, error) {
	return a.run(env, w.Run, nil, append([]string{"update", "--system"}, tool.FlagIf(a.Version != "", a.Version)...)...)
}

func changeSources(flag string) func(*states.Env, host.Writer, *sourceCall) (any, error) {
	return func(env *states.Env, w host.Writer, a *sourceCall) (any, error) {
		return a.run(env, w.Run, nil, "sources", flag, a.SourceURI)
	}
}
