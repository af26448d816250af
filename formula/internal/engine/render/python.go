package render

import (
	"formula/formula/internal/engine/python"
	"formula/jinja/diag"
	"formula/jinja/value"
)

func init() {
	stages["py"] = pythonStage
	engines["py"] = pythonEngine
}

func pythonStage(j *job, input any, _ string) (any, error) {
	source, err := j.text(input)
	if err != nil {
		return nil, err
	}
	return j.python(source.String())
}

func pythonEngine(j *job) (string, error) {
	source, err := diag.Text(j.Path, j.Content)
	if err != nil {
		return "", err
	}
	returned, err := j.python(source)
	switch text := returned.(type) {
	case string:
		return text, nil
	case value.Bytes:
		return string(text), nil
	}
	if err == nil {
		err = j.errorf("run() must return the file's text, not a %s", value.TypeName(returned))
	}
	return "", err
}

func (j *job) python(source string) (any, error) {
	variables := value.NewDict("saltenv", j.Saltenv, "__env__", j.Saltenv)
	if j.inPipe {
		variables.Update(value.NewDict("sls", j.SLS, "__sls__", j.SLS))
	}
	variables.Update(j.Context)
	return python.Of(j.env).Render(j.env, j.Path, source, variables)
}
