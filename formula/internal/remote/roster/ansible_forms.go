package roster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/input/config"
	"formula/jinja/diag"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
	"formula/states/host"
)

var yamlEndings = []string{".yml", ".yaml", ".json"}

// read adds one source of an inventory.
func (v *inventory) read(env *states.Env, path string) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&0o111 != 0 && strings.HasPrefix(text, "#!") {
		return v.readScript(env, path)
	}
	groups, err := loadAnsibleYAML(path, text)
	if !slices.Contains(yamlEndings, filepath.Ext(path)) && (err != nil || groups == nil) {
		return v.readINI(path, text)
	}
	if err != nil {
		return err
	}
	if groups.Has("plugin") {
		return fmt.Errorf("%s: the inventory plugin '%s' is not supported; save its hosts with "+
			"ansible-inventory --list --yaml", path, groups.Text("plugin"))
	}
	for name, group := range groups.All() {
		if err := v.readYAMLGroup(value.Str(name), group); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// loadAnsibleYAML gives nil for a document that is no mapping. An encrypted value is kept as its ciphertext.
func loadAnsibleYAML(path, text string) (*value.Dict, error) {
	untagged := strings.NewReplacer(" !vault ", " ", " !unsafe ", " ").Replace(text)
	data, err := yaml.Load(untagged, yaml.LoadOptions{File: path})
	mapping, _ := data.(*value.Dict)
	return mapping, withoutExcerpt(err)
}

func (v *inventory) readYAMLGroup(name string, given any) error {
	group, isDict := given.(*value.Dict)
	if !isDict && given != nil {
		return fmt.Errorf("the group '%s' must be a mapping with hosts, vars or children", name)
	}
	v.group(name).vars.Update(group.Child("vars"))
	for _, key := range group.Names() {
		if key != "hosts" && key != "vars" && key != "children" {
			return fmt.Errorf("the group '%s' has the key '%s'; it may have hosts, vars and children", name, key)
		}
		if key == "vars" {
			continue
		}
		if err := v.readYAMLMembers(name, key, group.Get(key)); err != nil {
			return err
		}
	}
	return nil
}

// readYAMLMembers reads a group's hosts or its children: a mapping, or one name.
func (v *inventory) readYAMLMembers(group, key string, given any) error {
	members, isDict := given.(*value.Dict)
	if name, isText := given.(string); isText {
		members = value.NewDict(name, nil)
	} else if !isDict && given != nil {
		return fmt.Errorf("the %s of the group '%s' must be a mapping, not a %s", key, group, value.TypeName(given))
	}
	for name, member := range members.All() {
		var err error
		if key == "hosts" {
			vars, _ := member.(*value.Dict)
			err = v.addHosts(group, value.Str(name), vars)
		} else {
			v.addChild(group, value.Str(name))
			err = v.readYAMLGroup(value.Str(name), member)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *inventory) readINI(path, text string) error {
	section := "ungrouped"
	for index, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		if name, ok := sectionName(line); ok {
			section = name
			continue
		}
		if err := v.readINILine(section, line); err != nil {
			return diag.Errorf(diag.Position{File: path, Line: index + 1}, "%w", err)
		}
	}
	return nil
}

func sectionName(line string) (string, bool) {
	line, _, _ = strings.Cut(line, "#")
	name, opened := strings.CutPrefix(strings.TrimSpace(line), "[")
	name, closed := strings.CutSuffix(name, "]")
	return name, opened && closed && !strings.ContainsAny(name, " \t[],")
}

// readINILine quotes no line in its errors, since one may hold a password.
func (v *inventory) readINILine(section, line string) error {
	group, kind, _ := strings.Cut(section, ":")
	if kind == "vars" {
		key, text, ok := strings.Cut(line, "=")
		if !ok {
			return errors.New("expected KEY=VALUE")
		}
		v.group(group).vars.Set(strings.TrimSpace(key), iniValue(strings.TrimSpace(text)))
		return nil
	}
	words, err := host.Split(withoutComment(line))
	if err != nil || len(words) == 0 {
		return errors.New("a quotation mark is not closed")
	}
	if kind == "children" {
		v.addChild(group, words[0])
		return nil
	}
	if kind != "" && kind != "hosts" {
		return fmt.Errorf("the section [%s] is of no known kind; expected vars or children", section)
	}
	vars := value.NewDict()
	for _, word := range words[1:] {
		key, text, ok := strings.Cut(word, "=")
		if !ok {
			return errors.New("expected a host, and then KEY=VALUE for each variable")
		}
		vars.Set(key, iniValue(text))
	}
	return v.addHosts(group, words[0], vars)
}

// withoutComment cuts a line at the first # that is outside quotes.
func withoutComment(line string) string {
	for i, r := range line {
		if r != '#' {
			continue
		}
		if _, err := host.Split(line[:i]); err == nil {
			return line[:i]
		}
	}
	return line
}

// iniValue reads the Python literals that inventories use: quoted text, whole numbers, booleans, lists and dicts.
func iniValue(text string) any {
	isWholeNumber := isNumber(text) && text[0] != '0'
	if isWholeNumber || text == "True" || text == "False" || text != "" && strings.ContainsAny(text[:1], `'"[{`) {
		literal, err := yaml.Load(text, yaml.LoadOptions{})
		if err == nil && !strings.HasPrefix(text, "{{") {
			return literal
		}
	}
	return text
}

// readScript runs a dynamic inventory, which prints its groups as JSON.
func (v *inventory) readScript(env *states.Env, path string) error {
	listing, err := runInventory(env, path, "--list")
	if err != nil {
		return err
	}
	for _, name := range slices.DeleteFunc(listing.Names(), func(name string) bool { return name == "_meta" }) {
		group := listing.Child(name)
		if group == nil {
			group = value.NewDict("hosts", listing.Get(name))
		}
		v.group(name).vars.Update(group.Child("vars"))
		for _, child := range value.Strs(value.OneOrMany(group.Get("children"))) {
			v.addChild(name, child)
		}
		for _, id := range value.Strs(value.OneOrMany(group.Get("hosts"))) {
			vars := listing.Child("_meta").Child("hostvars").Child(id)
			if !listing.Has("_meta") {
				vars, err = runInventory(env, path, "--host", id)
			}
			if err := errors.Join(err, v.addHosts(name, id, vars)); err != nil {
				return err
			}
		}
	}
	return nil
}

func runInventory(env *states.Env, path string, args ...string) (*value.Dict, error) {
	command := exec.CommandContext(env.Context, config.Absolute(path), args...)
	command.Stderr = os.Stderr
	printed, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("the inventory script %s failed: %w", path, err)
	}
	data, err := json.Load(string(printed))
	mapping, isDict := data.(*value.Dict)
	if err != nil || !isDict {
		return nil, fmt.Errorf("the inventory script %s printed no JSON object", path)
	}
	return mapping, nil
}

// varsFolder reads the group_vars and host_vars that lie beside an inventory.
type varsFolder struct {
	env    *states.Env
	path   string
	loaded map[string]*value.Dict
}

// load merges the file of that name, with or without an ending, or the files in a folder of that name.
func (f *varsFolder) load(kind, name string) (*value.Dict, error) {
	base := filepath.Join(f.path, kind, name)
	if vars, ok := f.loaded[base]; ok {
		return vars, nil
	}
	vars := value.NewDict()
	f.loaded[base] = vars
	for _, ending := range append([]string{""}, yamlEndings...) {
		if _, err := os.Stat(base + ending); err != nil {
			continue
		}
		return vars, fs.WalkDir(os.DirFS(filepath.Dir(base)), filepath.Base(base+ending),
			func(path string, file fs.DirEntry, err error) error {
				ending := filepath.Ext(path)
				isVars := ending == "" || slices.Contains(yamlEndings, ending) || !strings.Contains(path, "/")
				if err != nil || file.IsDir() || !isVars || strings.HasSuffix(path, "~") {
					return err
				}
				return f.loadFile(filepath.Join(filepath.Dir(base), path), vars)
			})
	}
	return vars, nil
}

func (f *varsFolder) loadFile(path string, into *value.Dict) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	if strings.HasPrefix(text, vaultHeader) {
		f.env.Log.Warn(path + " is encrypted with ansible-vault, so its variables are not read")
		return nil
	}
	vars, err := loadAnsibleYAML(path, text)
	into.Update(vars)
	return err
}

// looksLikeInventory tells Ansible's forms from a flat roster, whose entries have no hosts or children.
func looksLikeInventory(text string) bool {
	firstLine, _, _ := strings.Cut(text, "\n")
	if strings.HasPrefix(firstLine, "#!/") {
		return true
	}
	groups, err := loadAnsibleYAML("", text)
	if err == nil && groups != nil {
		return groups.Has("plugin") || slices.ContainsFunc(groups.Names(), func(name string) bool {
			return groups.Child(name).Child("hosts") != nil || groups.Child(name).Child("children") != nil
		})
	}
	for line := range strings.Lines(text) {
		if _, ok := sectionName(line); ok && line[0] == '[' {
			return true
		}
	}
	return strings.Contains(text, " ansible_") && !strings.Contains(text, "{%")
}
