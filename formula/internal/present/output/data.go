package output

import (
	"strings"

	"formula/jinja/json"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

func (o Options) indent() (spaces int, given bool) {
	spaces, given = o.Opts.Get("output_indent").(int)
	return spaces, given
}

func asJSON(data any, o Options) (string, error) {
	options := json.Options{
		Indent:   new(4),
		SortKeys: o.Opts.Get("output_indent") == "pretty",
		Default:  func(v any) (any, error) { return value.Repr(v), nil },
	}
	if spaces, given := o.indent(); spaces < 0 {
		options.Indent = nil
	} else if given {
		options.Indent = &spaces
	}
	return json.Dump(data, options)
}

func asYAML(data any, o Options) (string, error) {
	options := yaml.DumpOptions{Flow: yaml.Block}
	options.Indent, _ = o.indent()
	if options.Indent < 0 {
		options.Flow = yaml.Flow
	}
	return yaml.Dump(data, options)
}

func pretty(data any, o Options) (string, error) {
	spaces, given := o.indent()
	if !given || spaces < 0 {
		spaces = 1
	}
	return value.Pretty(data, spaces), nil
}

func asText(data any, _ Options) (string, error) {
	hosts, ok := data.(*value.Dict)
	if !ok {
		return value.Str(data), nil
	}
	var out strings.Builder
	for host, returned := range hosts.All() {
		lines := []string{value.Str(returned)}
		if text, ok := value.AsText(returned); ok {
			lines = value.SplitLines(text, false)
		}
		for _, line := range lines {
			out.WriteString(value.Str(host) + ": " + line + "\n")
		}
	}
	return out.String(), nil
}

func valuesOnly(data any, o Options) (string, error) {
	hosts, ok := data.(*value.Dict)
	if !ok {
		return nested(data, o)
	}
	var lines []string
	for _, returned := range hosts.All() {
		if list, ok := returned.(*value.List); ok {
			lines = append(lines, value.Strs(list.Items)...)
		} else {
			lines = append(lines, value.Str(returned))
		}
	}
	return strings.Join(lines, "\n"), nil
}
