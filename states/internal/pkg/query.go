package pkg

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
)

type compareArgs struct {
	Pkg1        string `arg:",required"`
	Pkg2        string `arg:",required"`
	IgnoreEpoch bool
	Extra       *value.Dict `arg:",extra"`
}

type listArgs struct {
	VersionsAsList bool
	Removed        bool
	PurgeDesired   bool
	Attr           bind.Unsupported
	Options
}

type namesArgs struct {
	Names          []any `arg:",rest"`
	VersionsAsList bool
	ShowInstalled  bool
	Options
}

type selectionArgs struct {
	Pattern string `default:"*"`
	State   string
	Options
}

func init() {
	states.RegisterFunction("pkg.version_cmp",
		"Compares two versions as the package manager does, giving -1, 0 or 1.", versionCmp)
	registerQuery("pkg.list_pkgs", "Returns the version of every installed package.", listPkgs)
	registerQuery("pkg.version",
		"Returns the installed version of packages, which is empty for one that is not installed.", version)
	registerQuery("pkg.latest_version",
		"Returns the version that packages would be installed or upgraded to, if any.", latestVersion)
	registerQuery("pkg.available_version", "Is another name for pkg.latest_version.", latestVersion)
	registerQuery("pkg.upgrade_available", "Says whether a package has a newer version on offer.", upgradeAvailable)
	registerQuery("pkg.list_repo_pkgs", "Returns every version on offer of packages.", listRepoPkgs)
	registerQuery("pkg.normalize_name", "Drops the host's own architecture from a package's name.",
		func(s *session, a *stateArgs) (any, error) { return s.normalize(a.Name), nil })
	registerQuery("pkg.refresh_db", "Refreshes the index of packages.",
		func(s *session, _ *Options) (any, error) { return s.refreshNow() })
	registerQuery("pkg.clean_metadata", "Is another name for pkg.refresh_db.",
		func(s *session, _ *Options) (any, error) { return s.refreshNow() })
	registerQuery("pkg.owner", "Returns the package that installed each path.",
		func(s *session, a *namesArgs) (any, error) { return byName(a.Names, s.owner) })
	registerQuery("pkg.file_list", "Lists the files of installed packages.", fileList)
	registerQuery("pkg.file_dict", "Lists the files of each installed package that is named.", fileDict)
	registerQuery("pkg.get_selections", "Lists packages by how they are marked, such as install or hold.", getSelections)
}

func upgradeAvailable(s *session, a *stateArgs) (any, error) {
	found, err := latestVersion(s, &namesArgs{Names: []any{a.Name}, Options: a.Options})
	return value.Truth(found), err
}

func listRepoPkgs(s *session, a *namesArgs) (any, error) {
	found, err := s.offered(value.Strs(a.Names))
	return sortedDict(found, versionsAs(true)), err
}

func versionCmp(env *states.Env, a *compareArgs) (any, error) {
	if a.IgnoreEpoch {
		a.Pkg1 = withoutEpoch(a.Pkg1)
		a.Pkg2 = withoutEpoch(a.Pkg2)
	}
	if family := Family(env); family == "RedHat" || family == "Suse" {
		return compareRPM(a.Pkg1, a.Pkg2), nil
	}
	return compareDebian(a.Pkg1, a.Pkg2), nil
}

func versionsAs(list bool) func([]string) any {
	if list {
		return func(versions []string) any { return value.ListOf(versions) }
	}
	return func(versions []string) any { return joined(versions) }
}

func listPkgs(s *session, a *listArgs) (any, error) {
	now, err := s.inventory()
	if err != nil {
		return nil, err
	}
	packages := now.installed
	if a.Removed {
		packages = now.removed
	} else if a.PurgeDesired {
		packages = maps.Clone(packages)
		maps.DeleteFunc(packages, func(name string, _ []string) bool { return now.selected[name] != "purge" })
	}
	return sortedDict(packages, versionsAs(a.VersionsAsList)), nil
}

func version(s *session, a *namesArgs) (any, error) {
	now, err := s.inventory()
	if err != nil {
		return nil, err
	}
	found := value.NewDict()
	shown := versionsAs(a.VersionsAsList)
	globbed := false
	for _, name := range value.Strs(a.Names) {
		if !strings.Contains(name, "*") {
			found.Set(name, shown(now.installed[name]))
			continue
		}
		globbed = true
		for _, installed := range slices.Sorted(maps.Keys(now.installed)) {
			if pyre.Glob(name, installed) {
				found.Set(installed, shown(now.installed[installed]))
			}
		}
	}
	if found.Len() == 1 && !globbed {
		return found.Get(found.Names()[0]), nil
	}
	return found, nil
}

// byName answers for one name with the answer itself, and for several with a dict.
func byName(names []any, answer func(name string) (string, error)) (any, error) {
	answers := value.NewDict()
	last := ""
	for _, name := range value.Strs(names) {
		text, err := answer(name)
		if err != nil {
			return nil, err
		}
		answers.Set(name, text)
		last = text
	}
	if len(names) < 2 {
		return last, nil
	}
	return answers, nil
}

func latestVersion(s *session, a *namesArgs) (any, error) {
	if len(a.Names) == 0 {
		return "", nil
	}
	if err := s.refreshIf(a.refreshOr(true)); err != nil {
		return nil, err
	}
	ask := s.newer
	if a.ShowInstalled {
		ask = s.candidates
	}
	found, err := ask(value.Strs(a.Names))
	return byName(a.Names, func(name string) (string, error) { return found[s.normalize(name)], err })
}

func fileList(s *session, a *namesArgs) (any, error) {
	var all []string
	for _, name := range value.Strs(a.Names) {
		files, err := s.files(name)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	slices.Sort(all)
	return value.NewDict("errors", value.NewList(), "files", value.ListOf(slices.Compact(all))), nil
}

func fileDict(s *session, a *namesArgs) (any, error) {
	if len(a.Names) == 0 {
		return nil, errors.New("pkg.file_dict needs the names of packages")
	}
	byPackage := value.NewDict()
	for _, name := range value.Strs(a.Names) {
		files, err := s.files(name)
		if err != nil {
			return nil, err
		}
		byPackage.Set(name, value.ListOf(files))
	}
	return value.NewDict("errors", value.NewList(), "packages", byPackage), nil
}

func getSelections(s *session, a *selectionArgs) (any, error) {
	selections, err := s.selections()
	grouped := map[string][]string{}
	if a.State != "" {
		grouped[a.State] = nil
	}
	for _, name := range slices.Sorted(maps.Keys(selections)) {
		if state := selections[name]; pyre.Glob(a.Pattern, name) && (a.State == "" || a.State == state) {
			grouped[state] = append(grouped[state], name)
		}
	}
	return sortedDict(grouped, versionsAs(true)), err
}
