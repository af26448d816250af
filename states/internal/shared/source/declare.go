package source

import (
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// Declare describes a source argument for Spec.Manages. It is a URL, or a list of URLs and {URL: hash} entries.
// The template sees own, which may be nil, overlaid by defaults and then by context.
func (t Templating) Declare(source any, own *value.Dict) states.Source {
	var declared states.Source
	for _, candidate := range candidatesOf(source, "") {
		declared.URLs = append(declared.URLs, candidate.url)
	}
	if t.IsOn() {
		declared.Engine = t.Template
		declared.Variables = t.variables(own)
	}
	return declared
}

// Declare lists, for Spec.Manages, the file of digests that source_hash names, if it does.
func (v Verification) Declare() []states.Source {
	if v.SkipVerify || !v.namesFile() {
		return nil
	}
	return []states.Source{{URLs: []string{strings.TrimSpace(v.SourceHash)}}}
}
