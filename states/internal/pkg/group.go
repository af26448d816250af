package pkg

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

type groupArgs struct {
	Name          string `arg:",required"`
	Skip, Include any
	Options
}

type groupInfoArgs struct {
	Name   string `arg:",required"`
	Expand bool
	Options
}

func init() {
	registerState("pkg.group_installed", "Keeps the mandatory and default packages of a dnf group installed.", checkGroup)
	registerQuery("pkg.group_info", "Lists the members of a dnf group.", groupInfo)
	registerQuery("pkg.group_diff", "Says which packages of a dnf group are installed.", groupDiff)
	registerAction("pkg.group_install", "Installs the mandatory and default packages of dnf groups.", groupInstall)
}

var memberKinds = []string{"mandatory", "optional", "default", "conditional"}

// group is a group of packages, or an environment, whose members are groups.
type group struct {
	title, description string
	isEnvironment      bool
	members            map[string][]string // by their kind
}

// parseGroup reads the output of groupinfo: headings that end in a colon, each with its members indented below.
func parseGroup(out string) group {
	g := group{members: map[string][]string{}}
	kind := ""
	for line := range strings.Lines(out) {
		heading, text, isHeading := strings.Cut(strings.TrimSpace(line), ":")
		text = strings.TrimSpace(text)
		switch {
		case !isHeading && kind != "" && heading != "":
			g.members[kind] = append(g.members[kind], strings.TrimLeft(heading, "=+-")) // yum's marks
		case heading == "Group" || heading == "Environment Group":
			if g.title != "" { // a second group that has the name
				return g
			}
			g.title = text
			g.isEnvironment = heading != "Group"
		case heading == "Description":
			g.description = text
		case isHeading && text == "":
			kind, _, _ = strings.Cut(strings.ToLower(heading), " ")
		}
	}
	return g
}

// findGroup with expand gives an environment the packages of its groups, in place of the groups that are named.
func (s *session) findGroup(name string, expand bool) (group, error) {
	d, isDnf := s.manager.(dnf)
	if !isDnf || d.program() == "dnf5" {
		return group{}, errors.New("formula has groups of packages only with yum and dnf 4")
	}
	exit, err := d.ask([]string{name}, "groupinfo")
	g := parseGroup(exit.Stdout)
	if err != nil {
		return g, err
	}
	if g.title == "" {
		return g, fmt.Errorf("Group '%s' not found", name)
	}
	if g.isEnvironment && expand {
		return s.expanded(g)
	}
	return g, nil
}

// expanded leaves all the packages of an optional group optional, as dnf does.
func (s *session) expanded(environment group) (group, error) {
	packages := map[string][]string{}
	for groupKind, names := range environment.members {
		for _, name := range names {
			part, err := s.findGroup(name, false)
			if err != nil {
				return environment, err
			}
			for kind, members := range part.members {
				if groupKind == "optional" {
					kind = groupKind
				}
				packages[kind] = append(packages[kind], members...)
			}
		}
	}
	environment.members = packages
	return environment, nil
}

func (g group) sorted(kind string) []string {
	return slices.Compact(slices.Sorted(slices.Values(g.members[kind])))
}

func groupInfo(s *session, a *groupInfoArgs) (any, error) {
	g, err := s.findGroup(a.Name, a.Expand)
	info := value.NewDict()
	for _, kind := range memberKinds {
		info.Set(kind, value.ListOf(g.sorted(kind)))
	}
	info.Update(value.NewDict("type", "package group", "group", g.title, "id", nil, "description", g.description))
	if g.isEnvironment {
		info.Set("type", "environment group")
	}
	return info, err
}

// split parts names into those that are installed and the others.
func (now *inventory) split(names []string) (installed, lacking []string) {
	for _, name := range names {
		if now.installed[name] != nil {
			installed = append(installed, name)
		} else {
			lacking = append(lacking, name)
		}
	}
	return installed, lacking
}

func groupDiff(s *session, a *groupArgs) (any, error) {
	g, err := s.findGroup(a.Name, true)
	if err != nil {
		return nil, err
	}
	now, err := s.inventory()
	diff := value.NewDict()
	for _, kind := range memberKinds {
		installed, lacking := now.split(g.sorted(kind))
		diff.Set(kind, value.NewDict("installed", value.ListOf(installed), "not installed", value.ListOf(lacking)))
	}
	return diff, err
}

// survey gives the packages that the host lacks, and says whether it has any of the group's.
func (a *groupArgs) survey(s *session, name string) (missing []target, isBegun bool, err error) {
	g, err := s.findGroup(name, true)
	if err != nil {
		return nil, false, err
	}
	skip := tool.CommaList(a.Skip)
	isSkipped := func(name string) bool { return slices.Contains(skip, name) }
	if i := slices.IndexFunc(g.sorted("mandatory"), isSkipped); i >= 0 {
		return nil, false, fmt.Errorf("The following mandatory packages cannot be skipped: %s", g.sorted("mandatory")[i])
	}
	now, err := s.inventory()
	if err != nil {
		return nil, false, err
	}
	wanted := slices.Concat(g.sorted("mandatory"), slices.DeleteFunc(g.sorted("default"), isSkipped))
	installed, lacking := now.split(append(wanted, tool.CommaList(a.Include)...))
	for _, name := range lacking {
		missing = append(missing, target{name: name})
	}
	return missing, installed != nil, nil
}

func groupInstall(s *session, w host.Writer, a *groupArgs) (any, error) {
	var all []target
	for _, name := range tool.CommaList(a.Name) {
		missing, _, err := a.survey(s, name)
		if err != nil {
			return nil, err
		}
		all = append(all, missing...)
	}
	return s.installAll(w, all, a.refreshOr(false))
}

func checkGroup(s *session, a *groupArgs) (states.Plan, error) {
	missing, isBegun, err := a.survey(s, a.Name)
	if err != nil || missing == nil {
		return states.Settled("Group '%s' is already installed", a.Name), err
	}
	prediction := "Group '%s' will be installed"
	done := "Group '%s' was installed"
	if isBegun {
		prediction = "Group '%s' is partially installed and will be updated"
		done = "Group '%s' was updated"
	}
	return states.Predict(fmt.Sprintf(prediction, a.Name), nil, func(w host.Writer) (states.Result, error) {
		changes, err := s.installAll(w, missing, a.refreshOr(false))
		result := states.Changed(changes, done, a.Name)
		if err != nil {
			return result, err
		}
		now, err := s.inventory()
		if _, failed := now.split(namesOf(missing)); failed != nil {
			err = errors.Join(err, fmt.Errorf("Failed to install the following packages: %s", listed(failed)))
		}
		return result, err
	}), nil
}
