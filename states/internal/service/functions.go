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
	states.RegisterFunction("service.available", "Says whether a service exists.", isAvailable(true))
	states.RegisterFunction("service.missing", "Says whether a service does not exist.", isAvailable(false))
	states.RegisterFunction("service.enabled", "Says whether a service starts at boot.", isEnabled(true))
	states.RegisterFunction("service.disabled", "Says whether a service does not start at boot.", isEnabled(false))
	states.RegisterAction("service.enable", "Makes a service start at boot.", setEnabled(true))
	states.RegisterAction("service.disable", "Keeps a service from starting at boot.", setEnabled(false))
	states.RegisterFunction("service.status",
		"Says whether a service is running, or for a glob, whether each match is.", status)
	states.RegisterFunction("service.get_all", "Lists the services.", list(""))
	states.RegisterFunction("service.get_enabled", "Lists the services that start at boot.", list("enabled"))
	states.RegisterFunction("service.get_disabled", "Lists the services that do not start at boot.", list("disabled"))
	states.RegisterFunction("service.get_static",
		"Lists the systemd units that can be neither enabled nor disabled.", list("static"))
	states.RegisterFunction("service.get_running", "Lists the services that are running.", list("running"))
	states.RegisterFunction("service.show", "Returns the properties of a systemd unit.", show)
	states.RegisterFunction("service.offline", "Says whether systemd is installed but not running.",
		func(env *states.Env, _ *states.NoArgs) (any, error) { return offline(env), nil })
	states.RegisterAction("service.systemctl_reload", "Makes systemd read its unit files again.",
		func(env *states.Env, w host.Writer, _ *states.NoArgs) (any, error) {
			return true, systemd{env: env}.reloadUnits(w)
		})
}

func isAvailable(wanted bool) func(*states.Env, *bootArgs) (any, error) {
	return func(env *states.Env, args *bootArgs) (any, error) {
		p, err := providerFor(env, args.Name, args.Root)
		if err != nil {
			return nil, err
		}
		available, _, err := p.inspect(args.Name)
		return available == wanted, err
	}
}

// isEnabled counts a unit that has no such setting as enabled, as Salt does.
func isEnabled(wanted bool) func(*states.Env, *bootArgs) (any, error) {
	return func(env *states.Env, args *bootArgs) (any, error) {
		p, err := providerFor(env, args.Name, args.Root)
		if err != nil {
			return nil, err
		}
		setting, err := p.atBoot(p.realName(args.Name))
		return (setting != disabled) == wanted, err
	}
}

func setEnabled(enable bool) func(*states.Env, host.Writer, *bootArgs) (any, error) {
	return func(env *states.Env, w host.Writer, args *bootArgs) (any, error) {
		p, err := providerFor(env, args.Name, args.Root)
		if err != nil {
			return nil, err
		}
		return bootChange{p, args, enable}.apply(w)
	}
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
	if args.Sig != "" && !env.Host.BootedWithSystemd() {
		return anyProcessMatches(env, args.Sig)
	}
	if !strings.ContainsAny(args.Name, "*?[") {
		return isRunningNow(p, args.Name, args.Sig)
	}
	p = initSystem(env, "")
	names, err := p.list("")
	if err != nil {
		return nil, err
	}
	statuses := value.NewDict()
	for _, name := range names {
		if pyre.Glob(args.Name, name) {
			running, err := isRunningNow(p, name, "")
			if err != nil {
				return nil, err
			}
			statuses.Set(name, running)
		}
	}
	return statuses, nil
}

// isRunningNow trusts no earlier answer, for a caller that may be waiting for the service.
func isRunningNow(p provider, name, signature string) (bool, error) {
	if s, isSystemd := p.(systemd); isSystemd && s.live() {
		exit, err := ask(s.env, s.systemctl("is-active", unitName(name))...)
		return err == nil && exit.Code == 0, err
	}
	now, err := p.activity(name, signature)
	return now == running, err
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
