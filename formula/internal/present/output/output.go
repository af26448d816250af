// Package output prints a function's return as Salt's outputters do, since people's scripts read them.
package output

import (
	"fmt"
	"strings"
	"unicode"

	"formula/formula/internal/present/visible"
	"formula/jinja/diag"
	"formula/jinja/value"
)

// Options adjust Format.
type Options struct {
	Opts    *value.Dict // the configuration: output_indent, state_output, state_verbose and so on
	Color   bool
	Retcode int // nested output is red unless it is 0
}

type outputter struct {
	name   string
	format func(data any, o Options) (string, error)
}

func outputters() []outputter {
	return []outputter{
		{"highstate", highstate},
		{"json", asJSON},
		{"nested", nested},
		{"newline_values_only", valuesOnly},
		{"pprint", pretty},
		{"quiet", func(any, Options) (string, error) { return "", nil }},
		{"raw", func(data any, _ Options) (string, error) { return value.Str(data), nil }},
		{"text", asText},
		{"txt", asText},
		{"yaml", asYAML},
	}
}

// Names lists the outputters in order.
func Names() []string {
	var names []string
	for _, o := range outputters() {
		names = append(names, o.name)
	}
	return names
}

// Format lays out data, which is {host: return}, with the named outputter, or nested if name is "".
// The text has no final newline. Print one after it, unless it is empty.
func Format(name string, data any, o Options) (text string, err error) {
	defer value.Catch(&err)
	if name == "" {
		name = "nested"
	}
	for _, known := range outputters() {
		if known.name == name {
			text, err = known.format(data, o)
			return trimEnd(text), err
		}
	}
	return "", fmt.Errorf("there is no outputter '%s' (choose from %s)%s",
		name, strings.Join(Names(), ", "), diag.DidYouMean(name, Names()))
}

func trimEnd(text string) string { return strings.TrimRightFunc(text, unicode.IsSpace) }

// onByDefault reads an option that is true unless the configuration says otherwise.
func (o Options) onByDefault(name string) bool { return !o.Opts.Has(name) || o.Opts.Flag(name) }

// sanitize keeps a command's output from steering the terminal or a CI system, unless strip_colors is off.
func (o Options) sanitize(text string) string {
	if o.onByDefault("strip_colors") {
		return visible.Disarm(strings.Map(withoutControls, text))
	}
	return text
}

func withoutControls(r rune) rune {
	if unicode.IsControl(r) && !unicode.IsSpace(r) {
		return '?'
	}
	return r
}

type color string

const (
	red         color = "\x1b[0;31m"
	green       color = "\x1b[0;32m"
	cyan        color = "\x1b[0;36m"
	lightRed    color = "\x1b[0;1;31m"
	lightYellow color = "\x1b[0;1;33m"
	reset       color = "\x1b[0;0m"
)

func (o Options) code(c color) string {
	if o.Color {
		return string(c)
	}
	return ""
}

func (o Options) paint(c color, text string) string { return o.code(c) + text + o.code(reset) }
