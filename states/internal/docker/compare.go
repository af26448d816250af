package docker

import (
	"path"
	"slices"
	"strings"

	"formula/jinja/value"
)

// predict returns a new container's settings, from those that are asked for, its image and the daemon.
func predict(asked, image *value.Dict, d daemon) *value.Dict {
	predicted := asked.DeepCopy()
	inherit(predicted.Child(config), image.Child(config))
	d.complete(predicted.Child(hostConfig))
	return predicted
}

// inherit merges an image's settings into a container's, as the daemon does.
func inherit(own, image *value.Dict) {
	if !own.Flag("Entrypoint") && !own.Flag("Cmd") {
		own.Set("Cmd", image.Get("Cmd"))
	}
	if !own.Has("Entrypoint") {
		own.Set("Entrypoint", image.Get("Entrypoint"))
	}
	for _, field := range []string{"User", "WorkingDir", "StopSignal"} {
		if !own.Flag(field) {
			own.Set(field, image.Get(field))
		}
	}
	for _, field := range []string{"Labels", "ExposedPorts", "Volumes", "Healthcheck"} {
		merged := image.Child(field).Copy()
		merged.Update(own.Child(field))
		own.Set(field, merged)
	}
	variables := value.OneOrMany(own.Get("Env"))
	given := readPairs(own.Get("Env"), "=")
	for _, variable := range value.OneOrMany(image.Get("Env")) {
		if name, _, _ := strings.Cut(value.Str(variable), "="); !given.Has(name) {
			variables = append(variables, variable)
		}
	}
	own.Set("Env", value.NewList(variables...))
}

// differences gives the old and the new value of each field that an argument can set, by section.
func differences(current, wanted, asked *value.Dict) *value.Dict {
	all := value.NewDict()
	for _, section := range []string{config, hostConfig} {
		different := value.NewDict()
		for _, field := range comparedFields(section, asked.Child(section)) {
			before := canonical(field, current.Child(section).Get(field))
			after := canonical(field, wanted.Child(section).Get(field))
			if field == "Hostname" && !asked.Child(section).Flag(field) {
				before, after = chosenHostname(current), nil
			}
			if value.Equal(before, after) {
				continue
			}
			if field == "Env" { // the variables that stay may hold passwords
				before, after = without(before, after), without(after, before)
			}
			different.Set(field, oldNew(before, after))
		}
		if different.Len() > 0 {
			all.Set(section, different)
		}
	}
	return all
}

// chosenHostname is nil for the name that the daemon gives: the container's ID, or that of whoever shares its network.
func chosenHostname(container *value.Dict) any {
	name := container.Child(config).Text("Hostname")
	network := container.Child(hostConfig).Text("NetworkMode")
	isShared := network == "host" || strings.HasPrefix(network, "container:") ||
		container.Child(hostConfig).Text("UTSMode") == "host"
	if isShared || strings.HasPrefix(container.Text("Id"), name) {
		return nil
	}
	return name
}

// comparedFields leaves out the MAC address, which differs for each container, unless it is asked for.
func comparedFields(section string, asked *value.Dict) []string {
	fields := asked.Names()
	for _, known := range settings {
		if known.section == section && known.field != "MacAddress" {
			fields = append(fields, known.field)
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

func without(list, others any) *value.List {
	isShared := func(item any) bool { return value.Index(value.OneOrMany(others), item) >= 0 }
	return value.NewList(slices.DeleteFunc(slices.Clone(value.OneOrMany(list)), isShared)...)
}

// canonical gives one spelling to values that mean the same.
func canonical(field string, v any) any {
	switch {
	case field == "MemorySwappiness" || field == "StopTimeout": // 0 is not the same as none
		return v
	case field == "NetworkMode" && (!value.Truth(v) || v == "bridge"):
		return "default"
	case !value.Truth(v):
		return nil
	}
	policy, _ := v.(*value.Dict)
	if field == "RestartPolicy" && (!policy.Flag("Name") || policy.Text("Name") == "no") {
		return nil
	}
	items := slices.Clone(value.OneOrMany(v))
	switch field {
	case "Links":
		for i, link := range items { // the daemon spells db:alias as /db:/web/alias
			name, alias, _ := strings.Cut(value.Str(link), ":")
			items[i] = path.Base(name) + ":" + path.Base(alias)
		}
	case "Env", "Binds", "ExtraHosts", "Ulimits", "Aliases":
	default:
		return v
	}
	slices.SortFunc(items, func(a, b any) int { return strings.Compare(sortKey(a), sortKey(b)) })
	return value.NewList(items...)
}

func sortKey(item any) string {
	if limit, isMapping := item.(*value.Dict); isMapping {
		return limit.Text("Name")
	}
	return value.Str(item)
}
