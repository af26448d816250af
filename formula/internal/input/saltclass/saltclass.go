// Package saltclass reads a saltclass inventory: a node's classes give it pillar and states.
package saltclass

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/input/datafile"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
)

// node is a host with all its classes.
type node struct {
	env     *states.Env
	path    string      // of the inventory
	visible *value.Dict // the templates' __pillar__: earlier pillar, and that of the files read so far
	seen    map[string]bool

	classes []string      // parents first
	layers  []*value.Dict // the files of those classes, and then the node's
	read    []*value.Dict // the same, in the order that they were read
}

// Pillar gives the host's pillar, with its references resolved. SoFar is what earlier sources gave.
func Pillar(env *states.Env, soFar *value.Dict, settings any) (_ *value.Dict, err error) {
	defer value.Catch(&err)
	n, err := readNode(env, soFar, settings)
	if err != nil {
		return nil, err
	}
	merged := value.NewDict()
	for _, layer := range n.layers {
		lay(merged, layer.Child("pillars"))
	}
	if err := resolveReferences(merged); err != nil {
		return nil, err
	}
	// Keys come in the order in which they were read, as templates that loop over them see in Salt.
	pillar := value.NewDict()
	for _, layer := range n.read {
		reserveKeys(pillar, layer.Child("pillars"), merged)
	}
	merge.Update(pillar, merged, false)
	pillar.Set("__saltclass__", value.NewDict("states", value.ListOf(n.states()), "classes", value.ListOf(n.classes),
		"environment", n.environment(), "nodename", env.Opts.Get("id")))
	return pillar, nil
}

// reserveKeys gives a place in order to each key of layer that final has too.
func reserveKeys(order, layer, final *value.Dict) {
	for key, member := range layer.All() {
		kept, ok := final.Lookup(key)
		if !ok {
			continue
		}
		if !order.Has(key) {
			order.Set(key, value.NewDict())
		}
		place, _ := order.Lookup(key)
		inLayer, _ := member.(*value.Dict)
		inFinal, _ := kept.(*value.Dict)
		reserveKeys(place.(*value.Dict), inLayer, inFinal)
	}
}

// Top gives the host's environment and states.
func Top(env *states.Env, settings any) (saltenv string, names []string, err error) {
	defer value.Catch(&err)
	n, err := readNode(env, nil, settings)
	if err != nil {
		return "", nil, err
	}
	return cmp.Or(n.environment(), "base"), n.states(), nil
}

func (n *node) environment() (name string) {
	for _, layer := range n.layers {
		name = cmp.Or(layer.Text("environment"), name)
	}
	return name
}

func (n *node) states() (names []string) {
	for _, layer := range n.layers {
		for _, name := range value.Strs(value.OneOrMany(layer.Get("states"))) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func readNode(env *states.Env, soFar *value.Dict, settings any) (*node, error) {
	n := &node{env: env, path: "/srv/saltclass", visible: soFar.DeepCopy(), seen: map[string]bool{}}
	for _, item := range value.OneOrMany(settings) {
		options, _ := item.(*value.Dict)
		n.path = cmp.Or(options.Text("path"), n.path)
	}
	id := env.Opts.Text("id")
	path, err := findFile(filepath.Join(n.path, "nodes"), id+".yml", nil)
	if err != nil {
		return nil, err
	}
	if path == "" {
		env.Log.Warn(fmt.Sprintf("saltclass: there is no %s.yml in %s/nodes", id, n.path))
		return n, nil
	}
	return n, n.add(path)
}

// findFile looks for a name at any depth, following links. It returns "" if there is none.
func findFile(folder, name string, above []string) (found string, err error) {
	resolved, err := filepath.EvalSymlinks(folder)
	if err != nil || slices.Contains(above, resolved) {
		return "", err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if entry.Name() == name && found == "" {
			found = path
		}
		if entry.Type().IsRegular() {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			deeper, err := findFile(path, name, append(above, resolved))
			if err != nil {
				return "", err
			}
			found = cmp.Or(deeper, found)
		}
	}
	return found, nil
}

// add reads a file, and puts it after the classes that it names.
func (n *node) add(path string) error {
	folder, err := datafile.Open(n.env, filepath.Dir(path), value.NewDict("__pillar__", n.visible))
	if err != nil {
		return err
	}
	layer, err := folder.Mapping(path, nil)
	if err != nil {
		return err
	}
	n.read = append(n.read, layer)
	lay(n.visible, layer.Child("pillars"))
	for _, pattern := range value.Strs(value.OneOrMany(layer.Get("classes"))) {
		files := n.classFiles(pattern)
		if len(files) == 0 {
			n.env.Log.Warn(fmt.Sprintf("saltclass: %s names the class '%s', which is not there", path, pattern))
		}
		for _, file := range files {
			class := n.className(file)
			if n.seen[class] {
				continue
			}
			n.seen[class] = true
			if err := n.add(file); err != nil {
				return err
			}
			n.classes = append(n.classes, class)
		}
	}
	n.layers = append(n.layers, layer)
	return nil
}

// classFiles finds a.b, which may be a glob, as a.b.yml, a/b.yml and a/b/init.yml.
func (n *node) classFiles(pattern string) (files []string) {
	nested := strings.ReplaceAll(pattern, ".", "/")
	for _, name := range []string{pattern + ".yml", nested + ".yml", nested + "/init.yml"} {
		files = append(files, n.env.Host.Glob(filepath.Join(n.path, "classes", name))...)
	}
	return files
}

func (n *node) className(file string) string {
	name := strings.TrimPrefix(file, filepath.Join(n.path, "classes")+"/")
	name = strings.TrimSuffix(strings.TrimSuffix(name, ".yml"), "/init")
	return strings.ReplaceAll(name, "/", ".")
}

// lay merges a copy of layer into pillar. A list is appended, unless it begins with "^".
func lay(pillar, layer *value.Dict) {
	for key, incoming := range layer.All() {
		existing, _ := pillar.Lookup(key)
		switch typed := incoming.(type) {
		case *value.Dict:
			mapping, ok := existing.(*value.Dict)
			if !ok {
				mapping = value.NewDict()
			}
			lay(mapping, typed)
			incoming = mapping
		case *value.List:
			items := value.Unaliased(typed).(*value.List).Items
			if len(items) > 0 && items[0] == any("^") {
				items = items[1:]
			} else if list, ok := existing.(*value.List); ok {
				items = slices.Concat(list.Items, items)
			}
			incoming = value.NewList(items...)
		}
		pillar.Set(key, incoming)
		pillar.CopyOrigin(key, layer)
	}
}
