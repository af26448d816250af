package module

import (
	"path/filepath"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// resources are what the functions of a module read and write back, under the names that its states use.
var resources = map[string]string{
	"pkg":    "packages",
	"user":   "accounts",
	"group":  "accounts",
	"shadow": "accounts",
	"grains": "grains",
}

// sharedFiles are the files that the functions of a module edit unless they are told otherwise.
var sharedFiles = map[string]string{
	"hosts":   "/etc/hosts",
	"mount":   "/etc/fstab",
	"aliases": "/etc/aliases",
}

// manages declares the functions that the state will call, and what their modules and arguments show them to edit.
func manages(_ *states.Env, a *runArgs) (managed states.Managed) {
	if a.isNamed() {
		declareCall(&managed, a.Name, value.Args{Keywords: a.Extra})
		return managed
	}
	for _, call := range a.Extra.Names() {
		declareCall(&managed, functionOf(call), arguments(a.Extra.Get(call)))
	}
	return managed
}

func declareCall(managed *states.Managed, function string, args value.Args) {
	managed.Functions = append(managed.Functions, function)
	module, _, _ := strings.Cut(function, ".")
	if resource, found := resources[module]; found {
		managed.Resources = append(managed.Resources, resource)
	}
	if path, found := sharedFiles[module]; found {
		managed.Paths = append(managed.Paths, states.Path{Name: path})
	}
	switch module {
	case "cron":
		managed.Resources = append(managed.Resources, "crontab of "+subject(args, "user"))
	case "file", "ini", "git":
		path := subject(args, "path", "m_name", "name", "file_name", "cwd")
		if filepath.IsAbs(path) {
			managed.Paths = append(managed.Paths, states.Path{Name: path})
		}
	}
}

// subject is a call's first argument, given by position or under one of these keywords.
func subject(args value.Args, keywords ...string) string {
	if len(args.Positional) > 0 {
		return value.Str(args.Positional[0])
	}
	for _, keyword := range keywords {
		if args.Keywords.Has(keyword) {
			return args.Keywords.Text(keyword)
		}
	}
	return ""
}
