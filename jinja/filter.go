package jinja

import "formula/jinja/value"

// Filter applies a filter by name, outside any template.
func Filter(name string, subject any, args ...any) (result any, err error) {
	defer value.Catch(&err)
	return newRender(Options{}).ApplyFilter(name, subject, value.Positional(args...))
}
