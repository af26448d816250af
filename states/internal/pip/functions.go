package pip

import (
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

type listCall struct {
	Prefix string
	Python
}

type isInstalledCall struct {
	Pkgname string `arg:",required"`
	Python
}

type packageCall struct {
	Pkg string `arg:",required"`
	Python
}

type versionsCall struct {
	Pkg                       string `arg:",required"`
	BinEnv                    string
	IncludeAlpha, IncludeBeta bool
	IncludeRC                 bool
	User, Cwd                 string
	IndexURL, ExtraIndexURL   string
}

func init() {
	states.RegisterFunction("pip.version", "Returns pip's version.", pipVersion)
	states.RegisterFunction("pip.freeze", "Lists the installed Python packages as requirements.", freeze)
	states.RegisterFunction("pip.list", "Returns the version of each installed Python package.", listInstalled)
	states.RegisterFunction("pip.is_installed", "Says whether a Python package is installed.", isInstalled)
	states.RegisterFunction("pip.list_upgrades", "Returns the latest version of each outdated package.", listUpgrades)
	states.RegisterFunction("pip.upgrade_available", "Says whether a Python package is outdated.", isOutdated)
	states.RegisterFunction("pip.list_all_versions", "Lists the versions of a package that pip can find.", listVersions)
	states.RegisterAction("pip.install", "Runs pip install, and returns its pid, retcode, stdout and stderr.", install)
	states.RegisterAction("pip.uninstall", "Runs pip uninstall, and returns what pip.install does.", uninstall)
	states.RegisterAction("pip.upgrade", "Upgrades every outdated Python package.", upgrade)
}

func pipVersion(env *states.Env, a *Python) (any, error) {
	out, err := a.output(env, "--version")
	number, _, _ := strings.Cut(strings.TrimPrefix(out, "pip "), " ")
	return number, err
}

func freeze(env *states.Env, a *Python) (any, error) {
	lines, err := a.Freeze(env)
	return value.ListOf(lines), err
}

func listInstalled(env *states.Env, a *listCall) (any, error) {
	all, err := a.installed(env, "")
	found := value.NewDict()
	for _, p := range all {
		if strings.HasPrefix(strings.ToLower(p.Name), strings.ToLower(a.Prefix)) {
			found.Set(p.Name, p.Version)
		}
	}
	return found, err
}

func isInstalled(env *states.Env, a *isInstalledCall) (any, error) {
	all, err := a.installed(env, "")
	return all.version(a.Pkgname) != "", err
}

func listUpgrades(env *states.Env, a *Python) (any, error) {
	outdated, err := a.list(env, "--outdated")
	latest := value.NewDict()
	for _, p := range outdated {
		latest.Set(p.Name, p.LatestVersion+" ["+p.LatestFiletype+"]")
	}
	return latest, err
}

func isOutdated(env *states.Env, a *packageCall) (any, error) {
	outdated, err := a.list(env, "--outdated")
	return outdated.version(a.Pkg) != "", err
}

// listVersions gives them from the oldest, or None if there is none.
func listVersions(env *states.Env, a *versionsCall) (any, error) {
	python := Python{BinEnv: a.BinEnv, User: a.User, Cwd: a.Cwd}
	settings := indexSettings(a.IndexURL, a.ExtraIndexURL)
	exit, err := python.run(env, env.Host.Ask, settings, "index", "versions", "--pre", "--", a.Pkg)
	_, listing, found := strings.Cut(exit.Stdout, "Available versions: ")
	if !found {
		return nil, err
	}
	listing, _, _ = strings.Cut(listing, "\n")
	versions := slices.DeleteFunc(strings.Split(listing, ", "), func(version string) bool {
		return !a.IncludeAlpha && strings.Contains(version, "a") ||
			!a.IncludeBeta && strings.Contains(version, "b") ||
			!a.IncludeRC && strings.Contains(version, "rc")
	})
	if len(versions) == 0 {
		return nil, nil
	}
	slices.Reverse(versions)
	return value.ListOf(versions), nil
}

func install(env *states.Env, w host.Writer, a *InstallOptions) (any, error) {
	exit, err := a.Install(env, w.Run, Packages(a.Pkgs))
	return tool.Describe(env, exit), err
}

func uninstall(env *states.Env, w host.Writer, a *Common) (any, error) {
	exit, err := a.uninstall(env, w, Packages(a.Pkgs))
	return tool.Describe(env, exit), err
}

func upgrade(env *states.Env, w host.Writer, a *Python) (any, error) {
	outdated, err := a.list(env, "--outdated")
	if err != nil {
		return nil, err
	}
	changes, err := a.upgrade(env, w, outdated)
	report := value.NewDict("changes", changes, "result", err == nil, "comment", "")
	if err != nil {
		report.Set("comment", err.Error())
	}
	return report, nil
}
