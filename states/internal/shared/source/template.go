package source

import (
	"errors"
	"unicode/utf8"

	"formula/jinja/value"
	"formula/states"
	"formula/states/textdiff"
)

// Templating is the arguments with which a state renders its source.
type Templating struct {
	Template string
	Defaults any
	Context  any
}

// IsOn says whether a template engine is named. Formulas switch it off with False as well as with None.
func (t Templating) IsOn() bool { return t.Template != "" && t.Template != "False" }

// Validate refuses a context or defaults that is no dict.
func (t Templating) Validate() error {
	if _, ok := t.Context.(*value.Dict); !ok && t.Context != nil {
		return errors.New("Context must be formed as a dict")
	}
	if _, ok := t.Defaults.(*value.Dict); !ok && value.Truth(t.Defaults) {
		return errors.New("Defaults must be formed as a dict")
	}
	return nil
}

// Render returns the file rendered, or the file itself if no engine is named or it is binary.
// The template sees own, which Render changes and which may be nil, overlaid by defaults and then by context.
func (t Templating) Render(env *states.Env, file *File, own *value.Dict) (*File, error) {
	if !t.IsOn() {
		return file, nil
	}
	if err := t.Validate(); err != nil {
		return nil, err
	}
	content, err := file.Read()
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(content) {
		// Salt copies such a file as it is, which lets file.recurse pass over images.
		if textdiff.IsText(string(content[:min(len(content), textdiff.SniffedBytes)])) {
			env.Log.Warn("not rendered, since it is not UTF-8", "source", Redact(file.URL))
		}
		return file, nil
	}
	text, err := env.Renderer.Text(env, t.Template, states.Document{
		Content: content,
		Path:    HideQuery(file.Path, file.URL),
		Name:    file.served.Name,
		Saltenv: env.Saltenv,
		Context: t.variables(own),
	})
	if err != nil {
		return nil, err
	}
	rendered := Inline(text)
	rendered.URL = file.URL
	rendered.Mode = file.Mode
	return rendered, nil
}

// variables overlays own, which it changes and which may be nil, with defaults and then with context.
func (t Templating) variables(own *value.Dict) *value.Dict {
	if own == nil {
		own = value.NewDict()
	}
	given := value.NewDict()
	for _, layer := range []any{t.Defaults, t.Context} {
		if variables, ok := layer.(*value.Dict); ok {
			given.Update(variables)
		}
	}
	own.Update(given)
	if t.Template == "py" {
		own.Set("context", given)
	}
	return own
}

// Variables are what Salt tells the template of a file about its state.
// The caller adds user, group and mode if it has them.
func Variables(name, url string) *value.Dict {
	return value.NewDict("name", name, "source", url, "user", nil, "group", nil, "mode", nil, "attrs", nil)
}
