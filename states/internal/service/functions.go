package service

import (
	"strings"

	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type statusArgs struct {
	Name string `arg:",required"`
	Sig  string
}

type listArgs struct{ Root string }

type showArgs struct {
	Name string `arg:",required"`
	Root string
}

func init() {
	register := func(name, doc string, answer func(p provider, args *bootArgs) (bool, error)) {
		states.RegisterFunction(name, doc, func(env *states.Env, args *bootArgs) (any, error) {
			p, err := providerFor(env, args.Name, args.Root)
			if err != nil {
				return nil, err
			}
			return answer(p, args)
		})
	}
	register("service.available", "Says whether a service exists.", func(p provider, args *bootArgs) (bool, error) {
		available, _, err := p.inspect(args.Name)
		return available, err
	})
	register("service.missing", "Says whether a service does not exist.", func(p provider, args *bootArgs) (bool, error) {
		available, _, err := p.inspect(args.Name)
		return !available, err
	})
	register("service.enabled", "Says whether a service starts at boot.", func(p provider, args *bootArgs) (bool, error) {
		return p.enabled(args.Name)
	})
	register("service.disabled", "Says whether a service does not start at boot.", func(p provider, args *bootArgs) (bool, error) {
		enabled, err := p.enabled(args.Name)
		return !enabled, err
	})
	register("service.enable", "Makes a service start at boot.", func(p provider, args *bootArgs) (bool, error) {
		return setBoot(p, args.Name, true, args.Unmasking)
	})
	register("service.disable", "Keeps a service from starting at boot.", func(p provider, args *bootArgs) (bool, error) {
		return setBoot(p, args.Name, false, args.Unmasking)
	})
	states.RegisterFunction("service.status", "Says whether a service is running, or for a glob, whether each match is.", status)
	states.RegisterFunction("service.get_all", "Lists the services.", list(""))
	states.RegisterFunction("service.get_enabled", "Lists the services that start at boot.", list("enabled"))
	states.RegisterFunction("service.get_disabled", "Lists the services that do not start at boot.", list("disabled"))
	states.RegisterFunction("service.get_static", "Lists the systemd units that can be neither enabled nor disabled.", list("static"))
	states.RegisterFunction("service.get_running", "Lists the services that are running.", list("running"))
	states.RegisterFunction("service.show", "Returns the properties of a systemd unit.", show)
	states.RegisterFunction("service.offline", "Says whether systemd is installed but not running.",
		func(env *states.Env, _ *states.NoArgs) (any, error) { return offline(env), nil })
	states.RegisterFunction("service.systemctl_reload", "Makes systemd read its unit files again.",
		func(env *states.Env, _ *states.NoArgs) (any, error) { return true, systemd{env: env}.reloadUnits() })
}

func list(condition string) func(*states.Env, *listArgs) (any, error) {
	return func(env *states.Env, args *listArgs) (any, error) {
		names, err := initSystem(env, args.Root).list(condition)
		return value.ListOf(names), err
	}
}

func status(env *states.Env, args *statusArgs) (any, error) {
	p, err := providerFor(env, args.Name, "")
	if err != nil {
		return nil, err
	}
	if args.Sig != "" && !host.BootedWithSystemd() {
		return anyProcessMatches(args.Sig)
	}
	if !strings.ContainsAny(args.Name, "*?[") {
		return p.running(args.Name, args.Sig)
	}
	p = initSystem(env, "")
	names, err := p.list("")
	if err != nil {
		return nil, err
	}
	statuses := value.NewDict()
	for _, name := range names {
		if pyre.Glob(args.Name, name) {
			running, err := p.running(name, "")
			if err != nil {
				return nil, err
			}
			statuses.Set(name, running)
		}
	}
	return statuses, nil
}

func show(env *states.Env, args *showArgs) (any, error) {
	s, err := systemdFor(env, args.Name, args.Root)
	if err != nil {
		return nil, err
	}
	text, err := env.Host.Output(env.Context, s.systemctl("show", unitName(args.Name))...)
	properties := value.NewDict()
	for _, line := range value.SplitLines(text, false) {
		name, setting, _ := strings.Cut(line, "=")
		properties.Set(name, property(name, setting))
	}
	return properties, err
}

func property(name, setting string) any {
	if name == "Before" || name == "After" || name == "Wants" {
		return value.ListOf(strings.Fields(setting))
	}
	if !strings.HasPrefix(setting, "{") {
		return setting
	}
	fields := value.NewDict()
	for field := range strings.SplitSeq(strings.Trim(setting, "{}"), " ; ") {
		key, text, _ := strings.Cut(field, "=")
		fields.Set(strings.TrimSpace(key), strings.TrimSpace(text))
	}
	return fields
}
