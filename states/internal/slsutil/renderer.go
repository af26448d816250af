package slsutil

import (
	"cmp"
	"errors"
	"io/fs"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/source"
)

type rendererArgs struct {
	Path            string
	String          string
	DefaultRenderer string      `default:"jinja|yaml"`
	Variables       *value.Dict `arg:",extra"`
}

func init() {
	states.RegisterFunction("slsutil.renderer",
		"Renders a file or a string through its #! pipe; other keywords become variables.", renderer)
}

func renderer(env *states.Env, args *rendererArgs) (any, error) {
	if (args.Path == "") == (args.String == "") {
		return nil, errors.New("slsutil.renderer needs either path or string, and not both")
	}
	within := *env
	within.Saltenv = cmp.Or(args.Variables.Text("saltenv"), "base")
	document, err := args.document(&within)
	if errors.Is(err, fs.ErrNotExist) {
		env.Log.Error("slsutil.renderer did not find " + source.Redact(args.Path))
		return value.NewDict(), nil
	} else if err != nil {
		return nil, err
	}
	document.Context, document.SLS = args.Variables, args.Variables.Text("sls")
	if nested, ok := args.Variables.Get("context").(*value.Dict); ok {
		document.Context.Update(nested)
	}
	return env.Renderer.Data(&within, args.DefaultRenderer, document)
}

func (a *rendererArgs) document(env *states.Env) (states.Document, error) {
	if saltenv, name, ok := states.ParseSaltURL(a.Path, env.Saltenv); ok {
		return states.ReadDocument(env.Files, saltenv, name)
	}
	if a.Path == "" {
		return states.Document{Content: []byte(a.String), Path: "<string>", Saltenv: env.Saltenv}, nil
	}
	content, err := source.Read(env, a.Path)
	return states.Document{Content: content, Path: source.Redact(a.Path), Saltenv: env.Saltenv}, err
}
