package suiterun

import (
	"io/fs"
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states"
)

// madeUpMachine answers the questions that templates ask about a suite's platform, as a machine that was just
// installed.
// Unless the run must be repeatable, this machine answers for accounts, and for packages where it can.
type madeUpMachine struct {
	states.Modules
	repeatable bool
}

type answer func(env *states.Env, args value.Args) any

func (m madeUpMachine) Function(env *states.Env, name string) (*states.Function, error) {
	function, err := m.Modules.Function(env, name)
	madeUp := aboutNetwork(name)
	always := true
	if madeUp == nil {
		madeUp = aboutContents(name)
		always = m.repeatable
	}
	if err != nil || madeUp == nil || !always && !strings.HasPrefix(name, "pkg.") {
		return function, err
	}
	wrapped := *function
	wrapped.Call = func(env *states.Env, args value.Args) (any, error) {
		if !always {
			if result, err := function.Call(env, withoutRefresh(name, args)); err == nil {
				return result, nil
			}
		}
		return madeUp(env, args), nil
	}
	return &wrapped, nil
}

// withoutRefresh keeps a question from updating this machine's index of packages, which Salt does by default.
func withoutRefresh(function string, args value.Args) value.Args {
	switch function {
	case "pkg.latest_version", "pkg.available_version", "pkg.upgrade_available", "pkg.list_upgrades":
		args.Keywords = args.Keywords.Copy()
		args.Keywords.Set("refresh", false)
	}
	return args
}

// aboutNetwork has what does not follow from states.Run.Interfaces.
func aboutNetwork(function string) answer {
	switch function {
	case "network.get_hostname":
		return func(env *states.Env, _ value.Args) any { return env.Grains.Get("nodename") }
	case "network.get_fqdn":
		return func(env *states.Env, _ value.Args) any { return env.Grains.Get("fqdn") }
	case "network.fqdns":
		return func(env *states.Env, _ value.Args) any {
			return value.NewDict("fqdns", value.DeepCopy(env.Grains.Get("fqdns")))
		}
	case "network.default_route", "network.routes":
		return func(env *states.Env, args value.Args) any {
			if first(args, "family") == "inet6" {
				return value.NewList()
			}
			return value.NewList(value.NewDict("addr_family", "inet", "destination", "0.0.0.0",
				"gateway", env.Grains.Get("ip4_gw"),
				"netmask", "0.0.0.0", "flags", "UG", "interface", "eth0"))
		}
	}
	return nil
}

// aboutContents tells of no package, and of no account but root.
func aboutContents(function string) answer {
	switch function {
	case "pkg.version", "pkg.latest_version", "pkg.available_version":
		return noVersions
	case "pkg.list_pkgs", "pkg.list_upgrades":
		return func(*states.Env, value.Args) any { return value.NewDict() }
	case "pkg.upgrade_available":
		return func(*states.Env, value.Args) any { return false }
	case "user.list_users":
		return func(*states.Env, value.Args) any { return value.NewList("root") }
	case "user.info":
		return ifRoot("fullname", "root", "gid", 0, "groups", value.NewList("root"), "home", "/root", "homephone", "",
			"name", "root",
			"other", "", "passwd", "x", "roomnumber", "", "shell", "/bin/bash", "uid", 0, "workphone", "")
	case "group.info":
		return ifRoot("name", "root", "passwd", "x", "gid", 0, "members", value.NewList())
	}
	return nil
}

func first(args value.Args, keyword string) any {
	if len(args.Positional) > 0 {
		return args.Positional[0]
	}
	return args.Keywords.Get(keyword)
}

func ifRoot(fields ...any) answer {
	return func(_ *states.Env, args value.Args) any {
		if first(args, "name") != "root" {
			return value.NewDict()
		}
		return value.NewDict(fields...).DeepCopy()
	}
}

func noVersions(_ *states.Env, args value.Args) any {
	names := value.Strs(args.Positional)
	if len(names) == 1 && !strings.Contains(names[0], "*") {
		return ""
	}
	versions := value.NewDict()
	for _, name := range names {
		if !strings.Contains(name, "*") {
			versions.Set(name, "")
		}
	}
	return versions
}

// stoppedClock is the time in every snapshot.
func stoppedClock() time.Time { return time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC) }

// asCommitted serves files with the permissions that git records, whatever umask they were checked out under.
type asCommitted struct{ states.FileServer }

func (c asCommitted) Find(saltenv, name string) (states.File, error) {
	file, err := c.FileServer.Find(saltenv, name)
	permissions := fs.FileMode(0o644)
	if file.Mode&0o100 != 0 {
		permissions = 0o755
	}
	file.Mode = file.Mode.Type() | permissions
	return file, err
}
