package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
	kubeyaml "sigs.k8s.io/yaml"
)

var (
	separator = lazyRegexp(`(?m)^---[ \t]*(#.*)?\r?$`)
	topKeys   = lazyRegexp(`(?ms)^apiVersion: .*^kind: |^kind: .*^apiVersion: `)
	jsonKeys  = lazyRegexp(`(?s)"apiVersion"\s*:.*"kind"\s*:|"kind"\s*:.*"apiVersion"\s*:`)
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
	for _, document := range documentsIn(file.Content) {
		o := &object{offset: offset, file: file, secret: file.Hidden}
		offset += strings.Count(document, "\n")
		err := o.parse(document)
		if err == nil {
			objects = append(objects, o.members()...)
		} else if format := manifestFormat(file.Path, document); format != "" {
			line := 1
			if found := errorLine().FindStringSubmatch(err.Error()); found != nil {
				line, _ = strconv.Atoi(found[1])
			}
			reason := "it holds Kubernetes objects, and is not valid " + format
			broken = append(broken, file.finding(o.offset+line, Refused, file.Path, reason))
		}
	}
	return objects, broken
}

// documentsIn splits a file as kubectl does: into JSON values one after another, or else at YAML's separators.
// Every line of the file is in one of them.
func documentsIn(content []byte) []string {
	text := strings.TrimPrefix(strings.ToValidUTF8(string(content), "\uFFFD"), "\uFEFF")
	var values []string
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		start := decoder.InputOffset()
		err := decoder.Decode(&json.RawMessage{})
		if errors.Is(err, io.EOF) {
			return values
		}
		if err != nil {
			return separator().Split(text, -1)
		}
		values = append(values, text[start:decoder.InputOffset()])
	}
}

// manifestFormat tells a broken manifest from a script or a manual that only quotes one, for which it gives "".
func manifestFormat(path, document string) string {
	extension := filepath.Ext(path)
	switch {
	case json.Valid([]byte(document)): // such as an array, which is some program's data
		return ""
	case slices.Contains([]string{".yml", ".yaml", ".manifest"}, extension) && topKeys().MatchString(document):
		return "YAML"
	case slices.Contains([]string{".json", ".manifest"}, extension) && jsonKeys().MatchString(document):
		return "JSON"
	}
	return ""
}

func (o *object) parse(document string) error {
	var root yaml.Node
	err := yaml.Unmarshal([]byte(document), &root)
	o.node = &yaml.Node{Line: 1}
	if len(root.Content) > 0 {
		o.node = root.Content[0]
	}
	encoded := []byte(document)
	if !json.Valid(encoded) { // JSON has escapes that the YAML parsers refuse
		if err != nil {
			return err
		}
		encoded, err = kubeyaml.YAMLToJSON(encoded)
		if err != nil {
			return err
		}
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
	// With a name and only one of the two, it is an object that a template left unfinished.
	unfinished := o.name() != "" && (o.APIVersion != "" || o.Kind != "")
	if o.missingTypeField() != "" && !unfinished || isSettings(o) {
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
		if member.fields != nil && member.get("apiVersion") == nil && member.get("kind") == nil {
			// The items of a list such as ConfigMapList need not repeat their type.
			member.fields["apiVersion"] = o.APIVersion
			member.fields["kind"] = strings.TrimSuffix(o.Kind, "List")
		}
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
