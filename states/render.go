package states

import "formula/jinja/value"

// Renderer runs templates and renderer pipes. Templates see env's salt, grains, pillar and opts.
type Renderer interface {
	// Text renders a file template, as file.managed does. The engine is the template argument, such as "jinja".
	Text(env *Env, engine string, document Document) (string, error)
	// Data runs the document's #! pipe, or else defaultPipe, or else the configured one.
	// A pipe that ends in a template engine gives a string.
	Data(env *Env, defaultPipe string, document Document) (any, error)
}

// Document is something to render.
type Document struct {
	Content []byte
	Path    string      // shown in errors; File.Path for a served file
	Name    string      // its path below the file roots, if it has one; relative imports start here
	Saltenv string      // where its imports are looked for
	SLS     string      // set for a state or pillar SLS, which sees sls, slspath and their kin
	Context *value.Dict // more variables, which may hide the usual ones
}
