package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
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
	kind := cmp.Or(o.Kind, "object")
	if o.name() == "" {
		return kind
	}
	return fmt.Sprintf("%s '%s'", kind, o.name())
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

// namespace is where an object of a namespaced kind goes.
func (o *object) namespace() string { return cmp.Or(o.text("metadata.namespace"), "default") }

// missingTypeField is "apiVersion" or "kind" where an object lacks it, and else "".
func (o *object) missingTypeField() string {
	switch {
	case o.APIVersion == "":
		return "apiVersion"
	case o.Kind == "":
		return "kind"
	}
	return ""
}

// asPodTemplate wraps a pod in the kind that holds one without running it.
func (o *object) asPodTemplate() *object {
	template := *o
	template.fields = map[string]any{
		"apiVersion": "v1",
		"kind":       "PodTemplate",
		"metadata":   o.fields["metadata"],
		"template":   map[string]any{"metadata": o.fields["metadata"], "spec": o.fields["spec"]},
	}
	return &template
}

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
