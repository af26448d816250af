package python

import (
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// SiteFunction is the Find of states.SiteCode. A file of that name which does not load is an error,
// since the settings have asked for it.
func (r *Runtime) SiteFunction(env *states.Env, kind, name string) (*states.Function, error) {
	m, why := r.find(env, Kind(kind), name)
	if why != nil {
		return nil, why
	}
	if m == nil {
		return nil, nil
	}
	_, function, _ := strings.Cut(name, ".")
	call := func(env *states.Env, args value.Args) (any, error) {
		return r.call(env.CalledFrom(states.FromState), m, function, args)
	}
	return &states.Function{Name: name, Call: call}, nil
}

// Renderer returns the render function of a renderer in _renderers, or nil. It takes and gives text or data.
func (r *Runtime) Renderer(env *states.Env, name string) (*states.Function, error) {
	m, why := r.find(env, Renderers, name+".render")
	if why != nil {
		return nil, fmt.Errorf("the renderer '%s' is not available: %w", name, why)
	}
	if m == nil {
		return nil, nil
	}
	call := func(env *states.Env, args value.Args) (any, error) {
		defer env.Run.HostChanged()
		return r.request(env, m.path, "pipe", value.NewDict(
			"file", m.name, "args", value.NewList(args.Positional...), "kwargs", args.Keywords))
	}
	return &states.Function{Name: name, Call: call}, nil
}

// RenderObjects runs a #!pyobjects file, and returns the high data that it declares.
func (r *Runtime) RenderObjects(
	env *states.Env, path, source string, variables *value.Dict, stateNames []string,
) (any, error) {
	defer env.Run.HostChanged()
	modules := value.NewDict()
	for _, name := range stateNames {
		module, _, _ := strings.Cut(name, ".")
		modules.Set(module, nil)
	}
	return r.request(env, path, "pyobjects", value.NewDict(
		"path", path, "source", value.Bytes(source), "variables", variables,
		"state_modules", value.NewList(modules.Keys()...)))
}

// renderText runs one renderer over a text, whatever its own #! line says.
func renderText(env *states.Env, params *value.Dict) (any, error) {
	text := params.Text("text")
	if strings.HasPrefix(text, "#!") && !strings.HasPrefix(text, "#!/") {
		_, text, _ = strings.Cut(text, "\n")
	}
	return env.Renderer.Data(env, params.Text("renderer"), states.Document{
		Content: []byte(text), Path: "<text from a renderer>",
		Saltenv: params.Text("saltenv"), SLS: params.Text("sls"), Context: params.Child("context"),
	})
}

// readServed answers with a file of the roots that the template in hand was found in.
func readServed(env *states.Env, params *value.Dict) (any, error) {
	saltenv, name, _ := states.ParseSaltURL(params.Text("url"), env.Saltenv)
	document, err := states.ReadDocument(env.Files, saltenv, name)
	return value.NewDict("path", document.Path, "source", value.Bytes(document.Content)), err
}
