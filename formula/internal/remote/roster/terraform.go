package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/states"
)

// readTerraform takes the salt_host resources of a state file.
func readTerraform(_ *states.Env, path string) ([]entry, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	data, err := json.Load(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, withoutExcerpt(err))
	}
	state, _ := data.(*value.Dict)
	if !state.Has("resources") && !state.Has("modules") {
		return nil, diag.Errorf(diag.Position{File: path}, "this is no Terraform state: it has no resources")
	}
	var entries []entry
	for _, attributes := range saltHosts(state) {
		id := cmp.Or(attributes.Text("salt_id"), attributes.Text("id"))
		if id == "" {
			return nil, diag.Errorf(diag.Position{File: path}, "a salt_host has no salt_id")
		}
		entries = append(entries, entry{id: id, fields: terraformFields(attributes)})
	}
	return entries, nil
}

// saltHosts gives the attributes of each instance. Before Terraform 0.12, a state kept its resources by module.
func saltHosts(state *value.Dict) []*value.Dict {
	var found []*value.Dict
	for _, resource := range dicts(state.Get("resources")) {
		for _, instance := range dicts(resource.Get("instances")) {
			if resource.Text("type") == "salt_host" && !instance.Has("deposed") { // or it is about to be destroyed
				found = append(found, instance.Child("attributes"))
			}
		}
	}
	for _, module := range dicts(state.Get("modules")) {
		resources := module.Child("resources")
		for _, name := range resources.Names() {
			if resource := resources.Child(name); resource.Text("type") == "salt_host" {
				found = append(found, resource.Child("primary").Child("attributes"))
			}
		}
	}
	return found
}

// terraformFields leaves out what the resource does not set, which a state holds as null or as empty text.
func terraformFields(attributes *value.Dict) *value.Dict {
	fields := value.NewDict()
	for _, name := range attributes.Names() {
		given := attributes.Get(name)
		if given == nil || given == "" || !slices.Contains(fieldNames, name) {
			continue
		}
		if name == "sudo" { // an old state holds everything as text
			given = isYes(given)
		}
		fields.Set(name, given)
	}
	return fields
}

func isYes(given any) bool {
	return slices.Contains([]string{"true", "yes", "on", "y", "t", "1"}, strings.ToLower(value.Str(given)))
}

func dicts(list any) []*value.Dict {
	var found []*value.Dict
	for _, item := range value.OneOrMany(list) {
		if dict, ok := item.(*value.Dict); ok {
			found = append(found, dict)
		}
	}
	return found
}
