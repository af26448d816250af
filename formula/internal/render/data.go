package render

import (
	"errors"
	"strings"

	"formula/jinja"
	"formula/jinja/diag"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

func init() {
	stages["yaml"] = parser(readYAML)
	stages["json"] = parser(readJSON)
}

// parser makes a stage whose errors point at the source of the text.
func parser(read func(j *job, text *jinja.Output) (any, error)) stage {
	return func(j *job, input any, _ string) (any, error) {
		text, err := j.text(input)
		if err != nil {
			return nil, err
		}
		data, err := read(j, text)
		if err == nil {
			return data, nil
		}
		if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Line > 0 {
			located := text.Locate(fault)
			if located.File != j.Path {
				located.Chain = append(located.Chain, diag.Position{File: j.Path})
			}
			return nil, located
		}
		return nil, j.errorf("%w", err)
	}
}

func readYAML(j *job, text *jinja.Output) (any, error) {
	var options yaml.LoadOptions
	if j.env.Run.TraceOrigins {
		options.Origin = text.Position
	}
	data, err := yaml.Load(text.String(), options)
	if !value.Truth(data) {
		return value.NewDict(), err
	}
	return data, err
}

func readJSON(_ *job, output *jinja.Output) (any, error) {
	text := output.String()
	if strings.HasPrefix(text, "#!") {
		text = text[len(diag.LineOf(text, 1)):]
	}
	if strings.TrimSpace(text) == "" {
		return value.NewDict(), nil
	}
	return json.Load(text)
}
