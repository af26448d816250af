package render

import (
	"errors"
	"slices"

	"formula/formula/internal/engine/python"
	"formula/formula/internal/engine/saltnames"
	"formula/jinja"
	"formula/jinja/diag"
	"formula/jinja/value"
)

func init() {
	stages["py"] = pythonStage
	stages["pyobjects"] = objectsStage
	engines["py"] = pythonEngine
}

func pythonStage(j *job, input any, _ string) (any, error) {
	source, err := j.text(input)
	if err != nil {
		return nil, err
	}
	return j.python(source.String())
}

func objectsStage(j *job, input any, _ string) (any, error) {
	source, err := j.text(input)
	if err != nil {
		return nil, err
	}
	env := *j.env
	env.Saltenv = j.Saltenv
	variables := value.NewDict("__sls__", j.SLS)
	variables.Update(j.ownContext())
	stateNames := slices.Concat(saltnames.States(), env.Modules.StateNames(&env))
	return python.Of(&env).RenderObjects(&env, j.Path, source.String(), variables, stateNames)
}

// ownContext leaves out an SLS's copies of pillar and grains, which Python reads a key at a time.
func (j *job) ownContext() *value.Dict {
	context := j.Context.Copy()
	context.Delete("pillar")
	context.Delete("grains")
	return context
}

// foreignStage returns the renderer of that name in the site's _renderers, or else in Salt if formula lacks it, or nil.
func foreignStage(j *job, name string) (stage, error) {
	render, err := python.Of(j.env).Renderer(j.env, name)
	inSalt := j.env.SaltPlugin("renderers", name)
	if inSalt != nil && (err != nil || render == nil && stages[name] == nil) {
		render, err = inSalt, nil
	}
	if err != nil {
		return nil, j.errorf("%w", err)
	}
	if render == nil {
		return nil, nil
	}
	return func(j *job, input any, arguments string) (any, error) {
		if text, isText := input.(*jinja.Output); isText {
			input = text.String()
		}
		keywords := value.NewDict("tmplpath", j.Path, "context", j.ownContext())
		if arguments != "" {
			keywords.Set("argline", arguments)
		}
		output, err := render.Call(j.env, value.Args{Positional: []any{input, j.Saltenv, j.SLS}, Keywords: keywords})
		if located, ok := errors.AsType[*diag.Error](err); ok {
			located.Chain = append(located.Chain, diag.Position{File: j.Path})
		} else if err != nil {
			err = j.errorf("%w", err)
		}
		return output, err
	}, nil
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
