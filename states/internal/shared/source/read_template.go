package source

import (
	"formula/jinja/value"
	"formula/states"
)

// ReadRendered fetches a source, checks it and renders it, for a state that wants the whole content in memory.
func ReadRendered(env *states.Env, url string, check Verification, t Templating, own *value.Dict) ([]byte, error) {
	if err := t.Validate(); err != nil {
		return nil, err
	}
	request, err := check.Request(env, url, "")
	if err != nil {
		return nil, err
	}
	file, err := Fetch(env, request)
	if err == nil {
		file, err = t.Render(env, file, own)
	}
	if err == nil {
		err = check.CheckSignature(env, file)
	}
	if err != nil {
		return nil, err
	}
	return file.Read()
}
