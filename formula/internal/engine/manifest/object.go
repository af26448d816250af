package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// object is one Kubernetes object of a rendered file.
type object struct {
	APIVersion, Kind string

	fields map[string]any // as kubectl reads them, for which "yes" is true
	node   *yaml.Node     // for their lines
	offset int            // the lines of the file before its document
	file   *file
	secret bool // none of its values may be shown
}

func (o *object) String() string {
	if o.name() == "" {
		return o.Kind
	}
	return fmt.Sprintf("%s '%s'", o.Kind, o.name())
}

func (o *object) get(path string) any {
	var found any = o.fields
	for key := range strings.SplitSeq(path, ".") {
		mapping, _ := found.(map[string]any)
		found = mapping[key]
	}
	return found
}

func (o *object) text(path string) string {
	text, _ := o.get(path).(string)
	return text
}

func (o *object) name() string      { return o.text("metadata.name") }
func (o *object) hasMetadata() bool { return o.get("metadata") != nil }

// definedVersions are those of a custom resource definition.
func (o *object) definedVersions() []string {
	versions := []string{o.text("spec.version")} // where apiextensions.k8s.io/v1beta1 has it
	listed, _ := o.get("spec.versions").([]any)
	for _, item := range listed {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		versions = append(versions, name)
	}
	return versions
}

// finding is at the line of a field, or else of the nearest one above it that the object has.
func (o *object) finding(fault Fault, field, message string) Finding {
	_, line := descend(o.node, field)
	return o.file.finding(o.offset+line, fault, o.String(), message)
}

// descend follows a path such as spec.ports[0].name or metadata.labels[app] as far as it can.
func descend(node *yaml.Node, path string) (reached *yaml.Node, line int) {
	line = node.Line
	for path != "" {
		step, next, rest := stepInto(node, strings.TrimPrefix(path, "."))
		if next == nil {
			break
		}
		line = step.Line
		node = next
		path = rest
	}
	return node, line
}

// stepInto takes the first step of a path. It gives the key or item that the step names, and its value.
func stepInto(node *yaml.Node, path string) (step, next *yaml.Node, rest string) {
	if node.Kind == yaml.SequenceNode {
		number, after, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if index, err := strconv.Atoi(number); err == nil && index >= 0 && index < len(node.Content) {
			return node.Content[index], node.Content[index], after
		}
		if len(node.Content) == 1 { // some of the server's paths have no indexes
			return node.Content[0], node.Content[0], path
		}
		return nil, nil, ""
	}
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		for _, spelling := range []string{key.Value, "[" + key.Value + "]"} {
			after, found := strings.CutPrefix(path, spelling)
			if found && key.Value != "" && (after == "" || after[0] == '.' || after[0] == '[') {
				return key, node.Content[i+1], after
			}
		}
	}
	return nil, nil, ""
}

var (
	separator = lazyRegexp(`(?m)^---[ \t]*(#.*)?\r?$`)
	topKeys   = lazyRegexp(`(?ms)^apiVersion: .*^kind: |^kind: .*^apiVersion: `)
	errorLine = lazyRegexp(`line (\d+)`)
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// objectsIn finds a file's objects, whatever its name, and the documents of a manifest that do not parse.
func objectsIn(file *file) (objects []*object, broken []Finding) {
	if !bytes.Contains(file.Content, []byte("apiVersion")) {
		return nil, nil
	}
	offset := 0
	for _, document := range separator().Split(strings.TrimPrefix(string(file.Content), "\uFEFF"), -1) {
		o := &object{offset: offset, file: file, secret: file.Hidden}
		offset += strings.Count(document, "\n")
		err := o.parse(document)
		if err == nil {
			objects = append(objects, o.members()...)
		} else if isManifest(file.Path, document) {
			line := 1
			if found := errorLine().FindStringSubmatch(err.Error()); found != nil {
				line, _ = strconv.Atoi(found[1])
			}
			const reason = "it holds Kubernetes objects, and is not valid YAML"
			broken = append(broken, file.finding(o.offset+line, Refused, file.Path, reason))
		}
	}
	return objects, broken
}

// isManifest tells a broken manifest from a script or a manual that only quotes one.
func isManifest(path, document string) bool {
	named := slices.Contains([]string{".yml", ".yaml", ".manifest"}, filepath.Ext(path))
	return named && topKeys().MatchString(document)
}

func (o *object) parse(document string) error {
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(document), &root); err != nil || len(root.Content) == 0 {
		return err
	}
	o.node = root.Content[0]
	encoded, err := kubeyaml.YAMLToJSON([]byte(document))
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	return decoder.Decode(&o.fields)
}

// members is the object itself, the items of a list, or nothing for a document that is not for an API server.
func (o *object) members() []*object {
	o.APIVersion = o.text("apiVersion")
	o.Kind = o.text("kind")
	o.secret = o.secret || o.Kind == "Secret"
	if o.APIVersion == "" || o.Kind == "" || isSettings(o) {
		return nil
	}
	items, isList := o.get("items").([]any)
	if !isList || !strings.HasSuffix(o.Kind, "List") {
		return []*object{o}
	}
	var all []*object
	for i, item := range items {
		member := *o
		member.fields, _ = item.(map[string]any)
		member.node, _ = descend(o.node, fmt.Sprintf("items[%d]", i))
		all = append(all, member.members()...)
	}
	return all
}

// isSettings knows the files that Kubernetes' own programs read, which look like objects.
func isSettings(o *object) bool {
	group, _, _ := strings.Cut(o.APIVersion, "/")
	groups := []string{"audit.k8s.io", "kubeadm.k8s.io", "componentconfig", "abac.authorization.kubernetes.io"}
	return strings.HasSuffix(group, ".config.k8s.io") || slices.Contains(groups, group) ||
		o.APIVersion == "v1" && o.Kind == "Config"
}

// body is the object as JSON, in a namespace or with none.
func (o *object) body(namespace string) ([]byte, error) {
	fields := maps.Clone(o.fields)
	if metadata, isMapping := fields["metadata"].(map[string]any); isMapping {
		metadata = maps.Clone(metadata)
		metadata["namespace"] = namespace
		if namespace == "" {
			delete(metadata, "namespace")
		}
		fields["metadata"] = metadata
	}
	return json.Marshal(fields)
}
