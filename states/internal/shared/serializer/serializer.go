// Package serializer has the formats of file.serialize and slsutil.serialize.
package serializer

import (
	"errors"
	"fmt"
	"strings"

	"formula/jinja/json"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states/host"
)

// Format writes data as text, and reads it back. What Dump gives lacks a file's last newline.
type Format struct {
	Name string
	Dump func(data any, o *Options) (string, error)
	Load func(text string, o *Options) (any, error) // nil if it cannot be read back
}

// Find returns the format of that name.
func Find(name string) (Format, error) {
	switch name {
	case "yaml":
		return Format{name, dumpYAML, func(text string, _ *Options) (any, error) {
			return yaml.Load(text, yaml.LoadOptions{Plain: true})
		}}, nil
	case "json":
		return Format{name, dumpJSON, func(text string, _ *Options) (any, error) { return json.Load(text) }}, nil
	case "python":
		return Format{name, dumpPython, nil}, nil
	case "toml":
		return Format{name, dumpTOML, nil}, nil
	case "configparser":
		return Format{name, dumpINI, loadINI}, nil
	case "keyvalue":
		return Format{name, dumpKeyValue, loadKeyValue}, nil
	}
	return Format{}, fmt.Errorf("The %s serializer could not be found: "+
		"formula has yaml, json, toml, python, configparser and keyvalue", name)
}

// Options are a serializer's keywords. Each is taken once, so that what is left was not understood.
type Options struct {
	argument string
	left     *value.Dict
	Unicode  bool // the state names an encoding, so text need not be escaped
}

// NewOptions takes a dict, or a list of dicts, in which later ones win. Errors name it as argument.
func NewOptions(argument string, given any) *Options {
	o := &Options{argument: argument, left: value.NewDict()}
	for _, item := range value.OneOrMany(given) {
		if dict, ok := item.(*value.Dict); ok {
			o.left.Update(dict)
		} else {
			o.left.Set(value.Str(item), nil)
		}
	}
	return o
}

func (o *Options) take(name string, fallback any) any {
	if v, ok := o.left.Delete(name); ok {
		return v
	}
	return fallback
}

func (o *Options) flag(name string, fallback bool) bool { return value.Truth(o.take(name, fallback)) }

func (o *Options) number(name string, fallback int) int {
	n, _ := value.AsInt(o.take(name, fallback))
	return n
}

// Unused is an error if a keyword was not understood.
func (o *Options) Unused() error {
	if o.left.Len() == 0 {
		return nil
	}
	return fmt.Errorf("formula does not support '%s' in %s", o.FirstUnused(), o.argument)
}

// FirstUnused names a keyword that was not understood, or gives "".
func (o *Options) FirstUnused() string { return append(o.left.Names(), "")[0] }

func dumpYAML(data any, o *Options) (string, error) {
	sorted := o.flag("sort_keys", true)
	settings := yaml.DumpOptions{
		Flow: yaml.Block, Indent: o.number("indent", 0), Width: o.number("width", 0),
		ASCII: !o.flag("allow_unicode", o.Unicode), SortOrdered: sorted, Unsorted: !sorted,
		ExplicitStart: o.flag("explicit_start", false), ExplicitEnd: o.flag("explicit_end", false),
	}
	if flow := o.take("default_flow_style", false); flow == nil {
		settings.Flow = yaml.Auto
	} else if value.Truth(flow) {
		settings.Flow = yaml.Flow
	}
	text, err := yaml.Dump(data, settings)
	if document, ok := strings.CutSuffix(text, "\n...\n"); ok {
		return document, err
	}
	return strings.TrimSuffix(text, "\n"), err
}

func dumpJSON(data any, o *Options) (string, error) {
	settings := json.Options{SortKeys: o.flag("sort_keys", true), ASCII: o.flag("ensure_ascii", false)}
	switch indent := o.take("indent", 2).(type) {
	case int:
		settings.Indent = &indent
	case string:
		settings.Indent = new(0)
		settings.IndentText = indent
	}
	if separators := value.OneOrMany(o.take("separators", value.Tuple{",", ": "})); len(separators) == 2 {
		settings.ItemSeparator = value.Str(separators[0])
		settings.KeySeparator = value.Str(separators[1])
	}
	return json.Dump(data, settings)
}

// dumpPython goes through JSON, as Salt does, which turns every key into text.
func dumpPython(data any, o *Options) (string, error) {
	text, err := json.Dump(data, json.Options{})
	if err != nil {
		return "", err
	}
	plain, err := json.Load(text)
	return value.Pretty(plain, o.number("indent", 1)), err
}

func dumpKeyValue(data any, o *Options) (string, error) {
	separator := value.Str(o.take("separator", "="))
	ending := value.Str(o.take("line_ending", "\n"))
	quoting := o.flag("quoting", false)
	pairs, isList := value.AsItems(data)
	if dict, ok := data.(*value.Dict); ok {
		for key, v := range dict.All() {
			pairs = append(pairs, value.Tuple{key, v})
		}
	} else if !isList {
		return "", errors.New("the keyvalue serializer needs a dict, or a list of pairs")
	}
	lines := make([]string, len(pairs))
	for i, item := range pairs {
		pair, _ := value.AsItems(item)
		if len(pair) != 2 {
			return "", fmt.Errorf("the keyvalue serializer needs pairs, and item %d is none", i+1)
		}
		text := value.Str(pair[1])
		if quoting {
			text = host.Quote(text)
		}
		lines[i] = value.Str(pair[0]) + separator + text
	}
	return strings.Join(lines, ending), nil
}

func loadKeyValue(text string, o *Options) (any, error) {
	separator := value.Str(o.take("separator", "="))
	unquoting := o.take("quoting", nil) == false
	data := value.NewDict()
	for i, line := range value.SplitLines(text, false) {
		key, v, ok := strings.Cut(line, separator)
		if !ok {
			return nil, fmt.Errorf("line %d has no '%s'", i+1, separator)
		}
		if last := len(v) - 1; unquoting && last > 0 && v[0] == v[last] && (v[0] == '"' || v[0] == '\'') {
			v = v[1:last]
		}
		data.Set(key, v)
	}
	return data, nil
}
