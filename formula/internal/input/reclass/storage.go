package reclass

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

var extensions = []string{".yml", ".yaml"}

// entity is the file of a node or a class.
type entity struct {
	path, text   string
	data         *value.Dict
	classes      []string
	applications []string
}

func readEntity(path string) (*entity, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	e := &entity{path: path}
	e.text, err = diag.Text(path, content)
	if err != nil {
		return nil, err
	}
	origin := func(line int) diag.Position { return diag.Position{File: path, Line: line} }
	data, err := yaml.Load(e.text, yaml.LoadOptions{File: path, Origin: origin, Plain: true})
	if err != nil {
		return nil, err
	}
	var isDict bool
	e.data, isDict = data.(*value.Dict)
	if !isDict && data != nil {
		return nil, diag.Errorf(origin(1), "the file must hold a mapping, not a %s", value.TypeName(data))
	}
	if e.data.Flag("parameters") && e.data.Child("parameters") == nil {
		return nil, diag.Errorf(e.data.Origin("parameters"), "parameters must be a mapping")
	}
	e.classes, err = e.names("classes")
	if err != nil {
		return nil, err
	}
	e.applications, err = e.names("applications")
	return e, err
}

func (e *entity) names(key string) ([]string, error) {
	items, isList := value.AsItems(e.data.Get(key))
	notName := func(item any) bool {
		text, _ := item.(string)
		return text == ""
	}
	if e.data.Flag(key) && !isList || slices.ContainsFunc(items, notName) {
		return nil, diag.Errorf(e.data.Origin(key), "%s must be a list of names", key)
	}
	return value.Strs(items), nil
}

// mention is where the entity lists a class.
func (e *entity) mention(class string) diag.Position {
	at := e.data.Origin("classes")
	number := 0
	for line := range strings.Lines(e.text) {
		item, _, _ := strings.Cut(line, " #")
		number++
		if number >= at.Line && strings.Trim(item, "- \t\r\n'\"") == class {
			return diag.Position{File: e.path, Line: number}
		}
	}
	return diag.Position{File: e.path, Line: at.Line}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// classFiles finds a class without listing the inventory. Any dot of its name may stand for a slash.
func classFiles(folder, name string) (paths []string) {
	if strings.Contains(name, "/") || slices.Contains(strings.Split(name, "."), "") {
		return nil
	}
	for _, extension := range extensions {
		for _, path := range []string{
			filepath.Join(folder, name+extension),
			filepath.Join(folder, name, "init"+extension),
		} {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				paths = append(paths, path)
			}
		}
	}
	for i, r := range name {
		if r == '.' && isFolder(filepath.Join(folder, name[:i])) {
			paths = append(paths, classFiles(filepath.Join(folder, name[:i]), name[i+1:])...)
		}
	}
	return paths
}

// listNodes adds the files below a folder of the nodes to found, by their node's name.
func (s *settings) listNodes(below string, found map[string][]string) error {
	entries, err := os.ReadDir(filepath.Join(s.NodesURI, below))
	for i := 0; i < len(entries) && err == nil; i++ {
		file := entries[i].Name()
		path := filepath.Join(s.NodesURI, below, file)
		extension := filepath.Ext(file)
		if slices.Contains(extensions, extension) && !entries[i].IsDir() {
			name := strings.TrimSuffix(file, extension)
			if s.ComposeNodeName && !strings.HasPrefix(below, "_") {
				name = strings.ReplaceAll(filepath.Join(below, name), "/", ".")
			}
			found[name] = append(found[name], path)
		} else if file[0] != '.' && isFolder(path) && !leadsBack(path) {
			err = s.listNodes(filepath.Join(below, file), found)
		}
	}
	return err
}

// leadsBack says whether path is a link to a folder that it lies in.
func leadsBack(path string) bool {
	target, _ := os.Stat(path)
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		if info, err := os.Stat(parent); err == nil && os.SameFile(info, target) {
			return true
		}
	}
	return false
}

func onlyFile(kind, name, folder string, paths []string) (string, error) {
	switch len(paths) {
	case 0:
		return "", fmt.Errorf("the %s '%s' is not in %s", kind, name, folder)
	case 1:
		return paths[0], nil
	}
	return "", fmt.Errorf("the %s '%s' is defined twice, in %s and %s", kind, name, paths[0], paths[1])
}
