package roster

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// inventory is an Ansible inventory, whatever form it was written in.
type inventory struct {
	hosts  []string // in the order of their first mention
	byName map[string]*member
	groups map[string]*member
}

// member is a host or a group.
type member struct {
	vars    *value.Dict
	parents []string // the groups that it is directly in
}

// readAnsible reads an inventory in INI or YAML, or from a script, with the group_vars and host_vars beside it.
func readAnsible(env *states.Env, path string) ([]entry, error) {
	v := &inventory{byName: map[string]*member{}, groups: map[string]*member{}}
	v.group("all")
	folder := filepath.Dir(path)
	files := []string{path}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		folder = path
		files = inventoryFiles(path)
	}
	for _, file := range files {
		if err := v.read(env, file); err != nil {
			return nil, err
		}
	}
	beside := &varsFolder{env: env, path: folder, loaded: map[string]*value.Dict{}}
	var entries []entry
	for _, name := range v.hosts {
		groups := v.groupsOf(name)
		vars, err := v.varsOf(name, groups, beside)
		if err != nil {
			return nil, err
		}
		entry := ansibleEntry(name, vars)
		entry.found.Groups = groups
		entries = append(entries, entry)
	}
	return entries, nil
}

// inventoryFiles lists a folder's sources, less those that Ansible passes over.
func inventoryFiles(folder string) []string {
	ignored := strings.Fields(".orig .bak .cfg .retry .pyc .pyo .swp .md .txt .rst .rpm")
	listed, _ := os.ReadDir(folder) // a folder that cannot be listed has no hosts, which is reported
	var files []string
	for _, file := range listed {
		name := file.Name()
		isIgnored := name[0] == '.' || strings.HasSuffix(name, "~") || slices.Contains(ignored, filepath.Ext(name))
		if !file.IsDir() && !isIgnored {
			files = append(files, filepath.Join(folder, name))
		}
	}
	return files
}

// isInventoryFolder tells Ansible's folders from those with a file of fields for each host.
func isInventoryFolder(folder string) bool {
	for _, name := range []string{"group_vars", "host_vars"} {
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.IsDir() {
			return true
		}
	}
	return slices.ContainsFunc(inventoryFiles(folder), func(path string) bool {
		text, _ := readText(path) // the reader reports it
		return looksLikeInventory(text)
	})
}

func (v *inventory) group(name string) *member {
	if v.groups[name] == nil {
		v.groups[name] = &member{vars: value.NewDict()}
	}
	return v.groups[name]
}

func (v *inventory) addChild(parent, child string) {
	v.group(parent)
	group := v.group(child)
	group.parents = append(group.parents, parent)
}

// addHosts adds what a pattern such as web[01:20].example.com:2222 stands for.
func (v *inventory) addHosts(group, pattern string, vars *value.Dict) error {
	pattern, port := cutPort(pattern)
	names, err := expandRanges(pattern)
	v.group(group)
	for _, name := range names {
		host := v.byName[name]
		if host == nil {
			host = &member{vars: value.NewDict()}
			v.byName[name] = host
			v.hosts = append(v.hosts, name)
		}
		if port != "" {
			host.vars.Set("ansible_port", port)
		}
		host.vars.Update(vars)
		if group != "all" && group != "ungrouped" {
			host.parents = append(host.parents, group)
		}
	}
	return err
}

// groupsOf lists all the groups that a host is in, the weakest first: by depth, then priority, then name.
func (v *inventory) groupsOf(name string) []string {
	parents := v.byName[name].parents
	if len(parents) == 0 {
		v.group("ungrouped")
		parents = []string{"ungrouped"}
	}
	depths := map[string]int{"all": 0}
	for _, parent := range parents {
		v.measure(parent, depths)
	}
	priority := func(group string) int {
		number, err := strconv.Atoi(v.groups[group].vars.Text("ansible_group_priority"))
		if err != nil {
			return 1
		}
		return number
	}
	return slices.SortedFunc(maps.Keys(depths), func(a, b string) int {
		return cmp.Or(depths[a]-depths[b], priority(a)-priority(b), cmp.Compare(a, b))
	})
}

// measure notes how far a group, and each group above it, lies below all.
func (v *inventory) measure(group string, depths map[string]int) int {
	if _, seen := depths[group]; !seen {
		depths[group] = 1 // noted first, so that a loop of groups ends
		for _, parent := range v.groups[group].parents {
			depths[group] = max(depths[group], v.measure(parent, depths)+1)
		}
	}
	return depths[group]
}

// varsOf merges a host's variables in Ansible's order of precedence.
func (v *inventory) varsOf(name string, groups []string, beside *varsFolder) (*value.Dict, error) {
	vars := value.NewDict()
	for _, group := range groups {
		vars.Update(v.groups[group].vars)
	}
	for _, group := range groups {
		more, err := beside.load("group_vars", group)
		if err != nil {
			return nil, err
		}
		vars.Update(more)
	}
	vars.Update(v.byName[name].vars)
	more, err := beside.load("host_vars", name)
	vars.Update(more)
	return vars, err
}

// cutPort takes :PORT off a host. An IPv6 address has one only if it is in brackets.
func cutPort(pattern string) (host, port string) {
	cut := strings.LastIndex(pattern, ":")
	if cut < 0 || !isNumber(pattern[cut+1:]) {
		return pattern, ""
	}
	host = pattern[:cut]
	if inner, bracketed := strings.CutPrefix(host, "["); bracketed && strings.Count(host, ":") > 1 {
		if address, closed := strings.CutSuffix(inner, "]"); closed {
			return address, pattern[cut+1:]
		}
	}
	if strings.Contains(host, ":") && !strings.Contains(host, "[") {
		return pattern, ""
	}
	return host, pattern[cut+1:]
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// mostInPattern keeps a slip in a range from filling the memory.
const mostInPattern = 100_000

// expandRanges spells out each [FIRST:LAST] or [FIRST:LAST:STEP] of numbers or letters.
func expandRanges(pattern string) ([]string, error) {
	head, rest, opened := strings.Cut(pattern, "[")
	bounds, tail, closed := strings.Cut(rest, "]")
	if !opened {
		return []string{pattern}, nil
	}
	items := rangeItems(strings.Split(bounds, ":"))
	if !closed || len(items) == 0 {
		return nil, fmt.Errorf("cannot read the range in '%s'; write it as [01:20] or [a:f]", pattern)
	}
	tails, err := expandRanges(tail)
	if len(items)*len(tails) > mostInPattern {
		return nil, fmt.Errorf("'%s' stands for more than %d hosts", pattern, mostInPattern)
	}
	var names []string
	for _, item := range items {
		for _, tail := range tails {
			names = append(names, head+item+tail)
		}
	}
	return names, err
}

func rangeItems(bounds []string) []string {
	if len(bounds) == 2 {
		bounds = append(bounds, "1")
	}
	if len(bounds) != 3 {
		return nil
	}
	from := cmp.Or(bounds[0], "0")
	first, firstErr := strconv.Atoi(from)
	last, lastErr := strconv.Atoi(bounds[1])
	step, _ := strconv.Atoi(bounds[2])
	format := "%d"
	switch {
	case step < 1 || step > mostInPattern:
		return nil
	case firstErr != nil && lastErr != nil && len(from) == 1 && len(bounds[1]) == 1:
		first = int(from[0])
		last = int(bounds[1][0])
		format = "%c"
	case firstErr != nil || lastErr != nil:
		return nil
	case from[0] == '0':
		format = fmt.Sprintf("%%0%dd", len(from))
	}
	var items []string
	for n := first; n <= last && len(items) <= mostInPattern; n += step {
		items = append(items, fmt.Sprintf(format, n))
	}
	return items
}
