package filters

import (
	"errors"
	"fmt"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

func init() {
	add("yaml", "Writes a value as YAML: on one line, or with flow_style=False as a block.",
		yamlFilter).TakesUndefined = true
	addOn(asDict, "dict_to_sls_yaml_params", "Writes a dict as a state's list of arguments.", stateArguments)
	add("json", "Writes a value as JSON, with sorted keys.", jsonFilter)
	add("tojson", "Writes a value as JSON that is ASCII and safe in HTML.", tojson)
	addPlain("pprint", "Writes a value as Python's pprint does.", func(v any) (string, error) {
		return value.Pretty(v, 1), nil
	}).TakesUndefined = true
	addPlain("python", "Writes a value as a Python literal.", func(v any) (any, error) {
		return value.Markup(value.Pretty(v, 1)), nil
	}).TakesUndefined = true
	addOn(asDocument, "load_yaml", "Reads YAML text.", func(rt runtime, text string, _ *none) (any, error) {
		return rt.Load("yaml", text)
	})
	addOn(asDocument, "load_json", "Reads JSON text.", func(rt runtime, text string, _ *none) (any, error) {
		return rt.Load("json", text)
	})
	addPlain("load_text", "Gives an imported template's text.", func(v any) (any, error) {
		if module, ok := v.(fmt.Stringer); ok && value.TypeName(v) == "TemplateModule" {
			return module.String(), nil
		}
		return v, nil
	}).TakesUndefined = true
}

// asDocument takes text, or an imported template.
func asDocument(v any) (string, error) {
	if value.TypeName(v) == "TemplateModule" {
		return value.Str(v), nil
	}
	return asTextOrBytes(v)
}

func yamlFilter(_ runtime, subject any, a *struct {
	FlowStyle any `default:"true"`
}) (any, error) {
	return toYAML(subject, a.FlowStyle)
}

func toYAML(v, flowStyle any) (any, error) {
	layout := yaml.Block
	if flowStyle == nil {
		layout = yaml.Auto
	} else if value.Truth(flowStyle) {
		layout = yaml.Flow
	}
	text, err := yaml.Dump(v, yaml.DumpOptions{Flow: layout})
	text = strings.TrimSuffix(strings.TrimSpace(text), "\n...") // the end marker that follows a lone scalar
	return value.Markup(text), err
}

func stateArguments(_ runtime, dict *value.Dict, a *struct {
	FlowStyle any `default:"false"`
}) (any, error) {
	arguments := value.NewList()
	for key, item := range dict.All() {
		arguments.Append(value.NewDict(key, item))
	}
	return toYAML(arguments, a.FlowStyle)
}

func toJSON(v, indent any, options json.Options) (string, error) {
	if text, ok := value.AsText(indent); ok {
		options.Indent = new(0)
		options.IndentText = text
	} else if width, ok := value.AsInt(indent); ok {
		options.Indent = new(max(width, 0))
	} else if indent != nil {
		return "", wrongType("a number or text for the indent", indent)
	}
	return json.Dump(v, options)
}

func jsonFilter(_ runtime, subject any, a *struct {
	SortKeys bool `default:"true"`
	Indent   any
}) (any, error) {
	text, err := toJSON(subject, a.Indent, json.Options{SortKeys: a.SortKeys})
	return value.Markup(text), err
}

func tojson(_ runtime, subject any, a *struct {
	Indent        any
	EnsureASCII   bool `default:"true"`
	SortKeys      bool
	Separators    []string
	CheckCircular bind.Ignored
	AllowNan      bind.Unsupported `default:"true"`
	Skipkeys      bind.Unsupported
	Default       bind.Unsupported
}) (any, error) {
	options := json.Options{ASCII: a.EnsureASCII, SortKeys: a.SortKeys}
	if len(a.Separators) == 2 {
		options.ItemSeparator = a.Separators[0]
		options.KeySeparator = a.Separators[1]
	} else if a.Separators != nil {
		return nil, errors.New("separators must be a pair")
	}
	text, err := toJSON(subject, a.Indent, options)
	if strings.ContainsAny(text, "<>&'") {
		text = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`).Replace(text)
	}
	return text, err
}
