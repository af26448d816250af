package apache

import (
	"errors"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

type configArgs struct {
	Name   string `arg:",required"`
	Config []any  `arg:",required"`
}

type configCall struct {
	Name   string `arg:",required"`
	Config []any  `arg:",required"`
	Edit   bool   `default:"true"`
}

func init() {
	states.Register(states.Spec[configArgs]{
		Name:  "apache.configfile",
		Doc:   "Writes a configuration file of Apache from a list of directives and sections.",
		Check: checkConfig,
		Manages: func(_ *states.Env, a *configArgs) states.Managed {
			return states.ManagesPath(a.Name, states.WholeFile)
		},
		Outputs: func(_ *states.Env, a *configArgs) ([]states.Output, error) {
			text, err := formatConfig(a.Config)
			return []states.Output{{Path: a.Name, Content: []byte(text + "\n")}}, err
		},
	})
	states.RegisterAction("apache.config", "Returns the text of directives and sections, and writes it.", callConfig).
		Needs("apache2ctl", "apachectl")
}

func checkConfig(env *states.Env, a *configArgs) (states.Plan, error) {
	text, err := formatConfig(a.Config)
	if err != nil {
		return states.Plan{}, err
	}
	file, err := textfile.Read(env.Host, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	if strings.TrimSpace(text) == strings.TrimSpace(file.Text) {
		return states.Settled("Configuration is up to date."), nil
	}
	changes := value.NewDict("old", file.Text, "new", text)
	return states.Predict("Configuration will update.", changes, func(w host.Writer) (states.Result, error) {
		if err := file.Save(w, text+"\n"); err != nil {
			return states.Result{}, fmt.Errorf("Failed to create apache configuration: %w", err)
		}
		return states.Changed(changes, "Successfully created configuration."), nil
	}), nil
}

func callConfig(_ *states.Env, w host.Writer, a *configCall) (any, error) {
	text, err := formatConfig(a.Config)
	if err != nil || !a.Edit {
		return text, err
	}
	return text, w.WriteFile(a.Name, strings.NewReader("# This file is managed by Salt.\n"+text), host.Attributes{})
}

// formatConfig places blank lines as Salt does, so that the files that Salt wrote are up to date.
func formatConfig(entries []any) (string, error) {
	var parts []string
	for _, entry := range entries {
		directives, ok := entry.(*value.Dict)
		if !ok {
			return "", errors.New("each entry of config must be a mapping from a directive to its value")
		}
		for name, setting := range directives.All() {
			part, err := formatDirective(value.Str(name), setting)
			if err != nil {
				return "", err
			}
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "\n"), nil
}

// formatDirective repeats a directive for each item of a list, unless the list is a section's mappings.
func formatDirective(name string, setting any) (string, error) {
	if section, isMapping := setting.(*value.Dict); isMapping {
		return formatSection(name, []any{section})
	}
	items, isList := value.AsItems(setting)
	if !isList {
		return formatScalar(name, setting), nil
	}
	if _, isSection := sectionArgument(items); isSection {
		return formatSection(name, items)
	}
	var text strings.Builder
	for _, item := range items {
		part, err := formatDirective(name, item)
		if err != nil {
			return "", err
		}
		text.WriteString(part + "\n")
	}
	return text.String(), nil
}

func formatScalar(name string, setting any) string {
	switch setting {
	case nil:
		return ""
	case true: // YAML has made a boolean of On
		return name + " On"
	case false:
		return name + " Off"
	}
	return name + " " + value.Str(setting)
}

// sectionArgument finds the key "this", which holds what follows the name in the opening tag.
func sectionArgument(parts []any) (argument string, found bool) {
	for _, part := range parts {
		if mapping, ok := part.(*value.Dict); ok && mapping.Has("this") {
			argument, found = mapping.Text("this"), true
		}
	}
	return argument, found
}

func formatSection(name string, parts []any) (string, error) {
	argument, found := sectionArgument(parts)
	if !found {
		return "", fmt.Errorf(`Apache section container "<%s>" expects attribute. Specify it using key "this".`, name)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "<%s %s>\n", name, argument)
	for _, part := range parts {
		directives, ok := part.(*value.Dict)
		if !ok {
			return "", fmt.Errorf("the section <%s> has an item that is no mapping", name)
		}
		for key, setting := range directives.All() {
			if key == "this" || setting == nil {
				continue
			}
			line, err := formatDirective(value.Str(key), setting)
			if err != nil {
				return "", err
			}
			text.WriteString(line + "\n")
		}
	}
	fmt.Fprintf(&text, "</%s>\n", name)
	return text.String(), nil
}
