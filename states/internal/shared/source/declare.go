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

// Declare lists, for Spec.Manages, the files of digests and the signatures that the arguments name.
func (v Verification) Declare() (sources []states.Source) {
	var urls []string
	if !v.SkipVerify && v.namesFile() {
		urls = append(urls, strings.TrimSpace(v.SourceHash))
	}
	for _, signature := range []any{v.Signature, v.SourceHashSig} {
		if _, isFlag := signature.(bool); !isFlag {
			urls = append(urls, value.Strs(value.OneOrMany(signature))...)
		}
	}
	for _, url := range urls {
		sources = append(sources, states.Source{URLs: []string{url}})
	}
	return sources
}
