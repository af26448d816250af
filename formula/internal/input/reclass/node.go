package reclass

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
)

// node is a host with all that it inherits.
type node struct {
	*settings
	lineage
	name, environment string
	layers            []layer // the parameters of each class, then its own

	log     *slog.Logger
	seen    map[string]bool
	reading []string // the classes that led here
}

// lineage is the classes and applications that an entity lists or inherits.
// An application written as ~name removes name, but only from the same lineage.
type lineage struct{ classes, applications []string }

func appendNew(names []string, more ...string) []string {
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (l *lineage) add(classes, applications []string) {
	l.classes = appendNew(l.classes, classes...)
	for _, application := range applications {
		if dropped, ok := strings.CutPrefix(application, "~"); ok {
			l.applications = slices.DeleteFunc(l.applications, func(name string) bool { return name == dropped })
		} else {
			l.applications = appendNew(l.applications, application)
		}
	}
}

func readNode(env *states.Env, given any) (*node, error) {
	s, err := readSettings(env, given)
	if err != nil {
		return nil, err
	}
	n := &node{settings: s, name: env.Opts.Text("id"), log: env.Log, seen: map[string]bool{}}
	own, err := n.ownFile()
	if err != nil {
		return nil, err
	}
	n.environment = cmp.Or(own.data.Text("environment"), s.DefaultEnvironment)
	if s.AllowAdapterEnvOverride {
		n.environment = cmp.Or(env.Opts.Text("pillarenv"), n.environment)
	}
	base := &entity{path: "class_mappings"}
	base.classes, err = n.mappedClasses(own.path)
	if err != nil {
		return nil, err
	}
	if err := n.inherit(base, "", &n.lineage); err != nil {
		return nil, err
	}
	if s.AutomaticParameters {
		n.addLayer(automaticParameters(n.name, n.environment))
	}
	if value.Truth(s.ScalarParameters) {
		key := value.Str(s.ScalarParameters)
		scalars := own.data.Child("parameters").Child(key)
		n.addLayer(value.NewDict(key, scalars.Copy()))
	}
	return n, n.inherit(own, n.name, &n.lineage)
}

func (n *node) ownFile() (*entity, error) {
	files := map[string][]string{}
	if err := n.listNodes("", files); err != nil {
		return nil, err
	}
	path, err := onlyFile("node", n.name, n.NodesURI, files[n.name])
	if err != nil {
		return nil, err
	}
	return readEntity(path)
}

func (n *node) addLayer(parameters *value.Dict) {
	if parameters.Len() > 0 {
		n.layers = append(n.layers, layer{content: parameters})
	}
}

// inherit takes in an entity's classes, depth first and each once, and then the entity itself.
func (n *node) inherit(e *entity, name string, into *lineage) error {
	classes := make([]string, len(e.classes))
	for i, written := range e.classes {
		classes[i] = absoluteName(written, name)
		path, class, err := n.locate(classes[i])
		if err != nil {
			return &diag.Error{Position: e.mention(written), Err: err}
		}
		if path == "" {
			continue
		}
		if err := n.inheritClass(path, class, into); err != nil {
			return err
		}
	}
	into.add(classes, e.applications)
	n.addLayer(e.data.Child("parameters"))
	return nil
}

func (n *node) inheritClass(path, class string, into *lineage) error {
	e, err := readEntity(path)
	if err != nil {
		return err
	}
	var inherited lineage
	n.reading = append(n.reading, class)
	err = n.inherit(e, class, &inherited)
	n.reading = n.reading[:len(n.reading)-1]
	n.seen[class] = true
	into.add(inherited.classes, inherited.applications)
	return err
}

// absoluteName reads .b as a sibling of the class named from, and each further dot as a step up.
func absoluteName(name, from string) string {
	rest := strings.TrimLeft(name, ".")
	if rest == name {
		return name
	}
	parts := strings.Split(from, ".")
	dots := len(name) - len(rest)
	parts = parts[:max(len(parts)-dots, 0)]
	return strings.Join(append(parts, rest), ".")
}

// locate resolves a class's name and finds its file. The path is "" for a class to skip.
func (n *node) locate(written string) (path, class string, err error) {
	class, err = newTree(n.settings, n.layers).className(written)
	if err != nil || n.seen[class] {
		return "", class, err
	}
	if i := slices.Index(n.reading, class); i >= 0 {
		cycle := strings.Join(n.reading[i:], " -> ")
		return "", "", fmt.Errorf("the classes include each other: %s -> %s", cycle, class)
	}
	paths := classFiles(n.ClassesURI, class)
	if len(paths) == 0 && n.IgnoreClassNotfound {
		ignored, err := pyre.Compile(strings.Join(n.IgnoreClassNotfoundRegexp, "|"), 0)
		if err != nil {
			return "", "", err
		}
		if match, err := ignored.Match(class); match != nil || err != nil {
			n.log.Warn("reclass: skipped the missing class '" + class + "'")
			return "", "", err
		}
	}
	path, err = onlyFile("class", class, n.ClassesURI, paths)
	return path, class, err
}
