package render

import (
	"strings"

	"formula/jinja/json"
	"formula/jinja/value"
)

const headerPrefix = "#jinja2:"

// header reads the options of a line such as #jinja2: {"trim_blocks": true}, and returns that line's number, or 0.
// It is the first line, or the one after a renderer's #!. As in Salt, one that is no JSON object stays text.
func (j *job) header(source string) (options *value.Dict, line int) {
	source = strings.TrimPrefix(source, "\ufeff")
	line = 1
	if shebang(source) != "" {
		end := strings.IndexAny(source, "\r\n")
		source = strings.TrimPrefix(strings.TrimPrefix(source[max(end, 0):], "\r"), "\n")
		line = 2
	}
	text, isHeader := strings.CutPrefix(source, headerPrefix)
	if !isHeader {
		return nil, 0
	}
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		text = text[:end]
	}
	parsed, _ := json.Load(text)
	options, isObject := parsed.(*value.Dict)
	if isObject {
		return options, line
	}
	if strings.TrimSpace(text) != "" {
		j.env.Log.Warn(j.Path + ": the #jinja2: line is not a JSON object, so it is left as text")
	}
	return nil, 0
}
