package render

import (
	"errors"
	"strings"

	"formula/formula/internal/trace"
	"formula/jinja"
	"formula/jinja/diag"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

func init() {
	stages["yaml"] = parser("yaml", readYAML)
	stages["json"] = parser("json", readJSON)
}

// parser makes a stage whose errors point at the source of the text.
func parser(format string, read func(j *job, text *jinja.Output) (any, error)) stage {
	return func(j *job, input any, _ string) (any, error) {
		text, err := j.text(input)
		if err != nil {
			return nil, err
		}
		data, err := read(j, text)
		if err == nil {
			if log := trace.Of(j.env.Run); log != nil {
				log.Loaded(format, text, data)
			}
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

func readJSON(j *job, output *jinja.Output) (any, error) {
	text := output.String()
	if strings.HasPrefix(text, "#!") {
		text = text[len(diag.LineOf(text, 1)):]
	}
	if strings.TrimSpace(text) == "" {
		return value.NewDict(), nil
	}
	data, err := json.Load(text)
	if err == nil && j.env.Run.TraceOrigins {
		located, _ := yaml.Load(text, yaml.LoadOptions{Plain: true, Origin: output.Position}) // nearly all JSON is YAML too
		value.TakeOrigins(data, located)
	}
	return data, err
}
