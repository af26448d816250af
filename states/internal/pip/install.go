package pip

import (
	"cmp"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
	"formula/states/internal/shared/web"
)

// Common are the options of both installing and uninstalling.
type Common struct {
	Pkgs         any
	Requirements any
	Python
	Log     string
	Proxy   any
	Timeout string
	Saltenv bind.Ignored
}

// InstallOptions are the options of pip install.
type InstallOptions struct {
	Common
	Editable, FindLinks, NoBinary, GlobalOptions, InstallOptions any
	IndexURL, ExtraIndexURL, Target, ExistsAction, Cert          string
	TrustedHost, CacheDir, DownloadCache, Source                 string
	NoIndex, Upgrade, ForceReinstall, IgnoreInstalled            bool
	NoDeps, PreReleases, NoCacheDir                              bool
	ExtraArgs                                                    []any
	// Today's pip has lost these.
	UseWheel, NoUseWheel, Mirrors, Build, Download, NoInstall, NoDownload    bind.Unsupported
	AllowAllExternal, AllowExternal, AllowUnverified, ProcessDependencyLinks bind.Unsupported
	Extra                                                                    *value.Dict `arg:",extra"`
}

func init() {
	states.RegisterFunction("pip.install", "Runs pip install, and returns its pid, retcode, stdout and stderr.",
		func(env *states.Env, a *InstallOptions) (any, error) {
			exit, err := a.install(env, tool.CommaList(a.Pkgs))
			return report(env, exit), err
		})
	states.RegisterFunction("pip.uninstall", "Runs pip uninstall, and returns its pid, retcode, stdout and stderr.",
		func(env *states.Env, a *Common) (any, error) {
			exit, err := a.change(env, nil, []string{"uninstall", "--yes"}, tool.CommaList(a.Pkgs))
			return report(env, exit), err
		})
}

func report(env *states.Env, exit host.Exit) *value.Dict {
	env.Run.SetRetcode(exit.Code)
	return value.NewDict("pid", exit.PID, "retcode", exit.Code, "stdout", exit.Stdout, "stderr", exit.Stderr)
}

// each gives prefix followed by each text that is not empty.
func each(prefix string, texts ...string) (words []string) {
	for _, text := range texts {
		if text != "" {
			words = append(words, prefix+text)
		}
	}
	return words
}

func listOf(given any) []string {
	if !value.Truth(given) {
		return nil
	}
	return tool.CommaList(given)
}

// change runs a command of pip's. Addresses, which often hold a password, go in settings, which are variables.
func (c *Common) change(env *states.Env, settings, command, packages []string) (host.Exit, error) {
	defer env.Run.HostChanged()
	files := listOf(c.Requirements)
	for i, url := range files {
		if !strings.HasPrefix(url, "salt://") {
			continue
		}
		var remove func()
		file, err := source.Fetch(env, source.Request{URL: url})
		if err == nil {
			files[i], remove, err = tool.Tool{Runas: c.User}.Stage(env, file, ".txt")
		}
		if err != nil {
			return host.Exit{}, err
		}
		defer remove()
	}
	proxy, _ := value.AsText(c.Proxy)
	if proxy == "" && c.Proxy != false {
		proxy = web.ConfiguredProxy(env)
	}
	return c.run(env, append(settings, each("PIP_PROXY=", proxy)...),
		slices.Concat(command, each("--log=", c.Log), each("--timeout=", c.Timeout), each("--requirement=", files...), []string{"--"}, packages)...)
}

func (o *InstallOptions) install(env *states.Env, packages []string, flags ...string) (host.Exit, error) {
	command := slices.Concat([]string{"install"}, flags,
		each("--editable=", listOf(o.Editable)...), each("--find-links=", listOf(o.FindLinks)...), each("--no-binary=", listOf(o.NoBinary)...),
		each("--global-option=", listOf(o.GlobalOptions)...), each("--install-option=", listOf(o.InstallOptions)...),
		each("--target=", o.Target), each("--exists-action=", o.ExistsAction), each("--cert=", o.Cert), each("--src=", o.Source),
		each("--trusted-host=", o.TrustedHost), each("--cache-dir=", cmp.Or(o.DownloadCache, o.CacheDir)),
		tool.FlagIf(o.NoIndex, "--no-index"), tool.FlagIf(o.Upgrade, "--upgrade"), tool.FlagIf(o.ForceReinstall, "--force-reinstall"),
		tool.FlagIf(o.IgnoreInstalled, "--ignore-installed"), tool.FlagIf(o.NoDeps, "--no-deps"), tool.FlagIf(o.PreReleases, "--pre"),
		tool.FlagIf(o.NoCacheDir, "--no-cache-dir"))
	for _, extra := range o.ExtraArgs {
		pair, isPair := extra.(*value.Dict)
		if !isPair {
			command = append(command, value.Str(extra))
		}
		for flag, v := range pair.All() {
			command = append(command, value.Str(flag), value.Str(v))
		}
	}
	return o.change(env, append(each("PIP_INDEX_URL=", o.IndexURL), each("PIP_EXTRA_INDEX_URL=", o.ExtraIndexURL)...), command, packages)
}
