package pip

import (
	"cmp"
	"fmt"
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

// Managed declares the served requirements files. All of pip's states take turns, since one environment has many names.
func (c *Common) Managed() states.Managed {
	managed := states.ManagesResource("Python packages")
	for _, url := range listOf(c.Requirements) {
		if isServed(url) {
			managed.Sources = append(managed.Sources, states.Source{URLs: []string{url}})
		}
	}
	return managed
}

func isServed(url string) bool { return strings.HasPrefix(url, "salt://") }

// each gives prefix followed by each text that is not empty.
func each(prefix string, texts ...string) (words []string) {
	for _, text := range texts {
		if text != "" && text != "False" {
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

// Packages reads a list of requirements, or text with commas between them. A comma also parts the conditions of one.
func Packages(given any) (packages []string) {
	for _, item := range listOf(given) {
		isCondition := strings.IndexAny(item, "<>=!~") == 0
		if last := len(packages) - 1; isCondition && last >= 0 {
			packages[last] += "," + item
		} else {
			packages = append(packages, item)
		}
	}
	return packages
}

// indexSettings are variables, since an index's address often holds a password.
func indexSettings(index, extra string) []string {
	return append(each("PIP_INDEX_URL=", index), each("PIP_EXTRA_INDEX_URL=", extra)...)
}

// runOn runs a command of pip's on packages, and on those of the requirements files.
func (c *Common) runOn(env *states.Env, runner host.Runner, settings, command, packages []string) (host.Exit, error) {
	tool.DropFalse(&c.User)
	files := listOf(c.Requirements)
	for i, url := range files {
		if !isServed(url) {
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
	args := slices.Concat(command,
		each("--log=", c.Log), each("--timeout=", c.Timeout), each("--requirement=", files...), []string{"--"}, packages)
	return c.run(env, runner, append(settings, each("PIP_PROXY=", proxy)...), args...)
}

func (c *Common) uninstall(env *states.Env, w host.Writer, packages []string) (host.Exit, error) {
	return c.runOn(env, w.Run, nil, []string{"uninstall", "--yes"}, packages)
}

// Install runs pip install, and leaves its status to the caller.
func (o *InstallOptions) Install(
	env *states.Env, runner host.Runner, packages []string, flags ...string,
) (host.Exit, error) {
	command := slices.Concat([]string{"install"}, flags,
		each("--editable=", listOf(o.Editable)...),
		each("--find-links=", listOf(o.FindLinks)...),
		each("--no-binary=", listOf(o.NoBinary)...),
		each("--global-option=", listOf(o.GlobalOptions)...),
		each("--install-option=", listOf(o.InstallOptions)...),
		each("--target=", o.Target),
		each("--exists-action=", o.ExistsAction),
		each("--cert=", o.Cert),
		each("--src=", o.Source),
		each("--trusted-host=", o.TrustedHost),
		each("--cache-dir=", cmp.Or(o.DownloadCache, o.CacheDir)),
		tool.FlagIf(o.NoIndex, "--no-index"),
		tool.FlagIf(o.Upgrade, "--upgrade"),
		tool.FlagIf(o.ForceReinstall, "--force-reinstall"),
		tool.FlagIf(o.IgnoreInstalled, "--ignore-installed"),
		tool.FlagIf(o.NoDeps, "--no-deps"),
		tool.FlagIf(o.PreReleases, "--pre"),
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
	return o.runOn(env, runner, indexSettings(o.IndexURL, o.ExtraIndexURL), command, packages)
}

// Unmet lists the requirements that are surely not met, among pkgs and the lines of the files. It leaves out what only
// pip can judge, since even pip's dry run downloads, clones and builds.
func (o *InstallOptions) Unmet(env *states.Env) (unmet []string, err error) {
	lines := Packages(o.Pkgs)
	for _, url := range listOf(o.Requirements) {
		content, err := source.Read(env, url)
		if err != nil && isServed(url) {
			return nil, fmt.Errorf("pip requirements file '%s' not found", url)
		}
		lines = append(lines, value.SplitLines(strings.TrimPrefix(string(content), "\ufeff"), false)...)
	}
	if lines == nil {
		return nil, nil
	}
	all, err := o.installed(env, "")
	if err != nil {
		return nil, nil // an earlier state may be about to make the environment, or its user
	}
	for _, line := range lines {
		r, isPlain := parsePlainLine(line)
		if isPlain && !r.isMetBy(all.version(r.name)) {
			unmet = append(unmet, r.text)
		}
	}
	return unmet, nil
}
